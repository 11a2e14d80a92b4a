// [enum_of_valid_tags]
generated,
out,
view_copy
