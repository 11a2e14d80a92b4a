// The part of JSON that a safetensors header uses. PyTorch ships no JSON library with its headers.
#pragma once

#include <c10/util/Exception.h>

#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace opforge::json {

inline bool is_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) {
      continue;
    }
    const size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    uint32_t point = lead & (0x3F >> more);
    for (size_t count = 0; count < more; ++count, ++at) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) {
        return false;
      }
      point = point << 6 | (text[at] & 0x3F);
    }
    constexpr uint32_t kLeast[] = {0, 0x80, 0x800, 0x10000};
    if (lead < 0xC0 || lead > 0xF4 || point < kLeast[more] || point > 0x10FFFF || point >> 11 == 0x1B) {
      return false;
    }
  }
  return true;
}

inline std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (char letter : text) {
    if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < 0x20) {
      quoted += {'\\', 'u', '0', '0', "0123456789abcdef"[letter >> 4], "0123456789abcdef"[letter & 15]};
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

// The caller says what it expects next, so no input can make the reader recurse.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {
    TORCH_CHECK(is_utf8(text), "the header is not UTF-8");
  }

  // Calls `member(key)`, which must read the value.
  template <class Member>
  void object(Member member) {
    sequence("{", "}", [&] {
      std::string key = string();
      expect(":");
      member(key);
    });
  }

  std::vector<int64_t> counts() {
    std::vector<int64_t> numbers;
    sequence("[", "]", [&] {
      skip_spaces();
      auto [end, error] = std::from_chars(here(), text_.data() + text_.size(), numbers.emplace_back());
      require(error == std::errc() && numbers.back() >= 0, "a count");
      at_ += end - here();
    });
    return numbers;
  }

  std::string string() {
    expect("\"");
    std::string text;
    for (char letter = next(); letter != '"'; letter = next()) {
      require(static_cast<unsigned char>(letter) >= 0x20, "no control character");
      if (letter == '\\') {
        unescape(text);
      } else {
        text += letter;
      }
    }
    return text;
  }

  bool accept(std::string_view token) {
    skip_spaces();
    const bool found = text_.substr(at_).starts_with(token);
    at_ += found ? token.size() : 0;
    return found;
  }

  void finish() {
    skip_spaces();
    require(at_ == text_.size(), "the end");
  }

 private:
  template <class Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    expect(open);
    if (!accept(close)) {
      do {
        item();
      } while (accept(","));
      expect(close);
    }
  }

  void unescape(std::string& text) {
    const char letter = next();
    if (letter != 'u') {
      const size_t index = std::string_view("\"\\/bfnrt").find(letter);
      require(index != std::string_view::npos, "an escape");
      text += "\"\\/\b\f\n\r\t"[index];
      return;
    }
    uint32_t point = code_unit();
    if (point >> 11 == 0x1B) {
      require(point < 0xDC00 && next() == '\\' && next() == 'u', "a surrogate pair");
      const uint32_t low = code_unit();
      require(low >> 10 == 0x37, "a surrogate pair");
      point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
    }
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += static_cast<char>((more ? 0xFF80 >> more : 0) | point >> 6 * more);
    while (more--) {
      text += static_cast<char>(0x80 | (point >> 6 * more & 0x3F));
    }
  }

  uint32_t code_unit() {
    uint32_t unit = 0;
    require(at_ + 4 <= text_.size() && std::from_chars(here(), here() + 4, unit, 16).ptr == here() + 4,
            "four hexadecimal digits");
    at_ += 4;
    return unit;
  }

  char next() {
    require(at_ < text_.size(), "more text");
    return text_[at_++];
  }

  const char* here() const { return text_.data() + at_; }
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }
  void expect(std::string_view token) { require(accept(token), token); }

  void require(bool holds, std::string_view expected) const {
    TORCH_CHECK(holds, "the header is damaged: expected ", expected, " at its byte ", at_);
  }

  std::string_view text_;
  size_t at_ = 0;
};

} // namespace opforge::json
