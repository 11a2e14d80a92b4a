// [operator_headers]

// [static_dispatch_extra_headers]

// [definitions]

