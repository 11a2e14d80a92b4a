// [dispatch_namespace]
compositeimplicitautogradnestedtensor
// [DispatchKeyFunctions_inl_includes]

// [dispatch_namespaced_declarations]

