/* The linker sends each release of the runtime lock through here. */
#include <caml/mlvalues.h>

static long releases;

void __real_caml_enter_blocking_section_no_pending(void);

void __wrap_caml_enter_blocking_section_no_pending(void) {
  releases++;
  __real_caml_enter_blocking_section_no_pending();
}

value count_releases(value unit) {
  (void)unit;
  return Val_long(releases);
}
