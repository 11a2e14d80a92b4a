// [ops_headers]

// [func_definitions]

// [func_registrations]

