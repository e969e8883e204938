extension Request {
    /// In a request's context, marks a hop that follows a redirect.
    struct Redirected: Sendable {
        /// The request before its redirects, whose secrets a server may have passed on in a `Location`.
        let first: Request
        var hasLeftOrigin = false
    }

    /// Whether a header may be added to this request. A redirect to another origin leaves all but a few behind.
    func mayCarry(header name: String) -> Bool {
        context[Redirected.self]?.hasLeftOrigin != true || HarmlessHeaders.acrossOrigins.contains(name.lowercased())
    }
}
