// [ops_headers]

// [func_definitions]
[[maybe_unused]] constexpr opforge::Rehearsal rehearsal{
    &to_meta,
    exclude_keys_for_meta_dispatch,
    &disable_meta_reference};
// [func_registrations]

