/// Sends and stores cookies. It runs inside the redirect stage, so it sees every hop.
struct CookieHandling: Middleware {
    let jar: CookieJar

    func send(_ original: Request, next: any Transport) async throws -> Response {
        guard original.handlesCookies else { return try await next.send(original) }
        let response = try await next.send(addingCookies(to: original))
        storeCookies(of: response)
        return response
    }

    @inline(never)
    private func addingCookies(to original: Request) -> Request {
        var request = original
        // A cookie that the caller sets in a header wins over a cookie of the same name in the jar.
        let own = request.headers.values(for: "Cookie")
        let names = own.flatMap { $0.pieces(separatedBy: ";") }.map { $0.cut(at: "=").head.trimmed }
        let pairs: [[UInt8]] = jar.cookies(for: request.url).filter { !names.contains($0.name) }.map(\.bytes)
        if !pairs.isEmpty {
            let all: [[UInt8]] = own.map(request.headers.bytes(of:)) + pairs
            request.headers["Cookie"] = nil
            request.headers.add("Cookie", bytes: Array(all.joined(separator: "; ".utf8)))
        }
        return request
    }

    @inline(never)
    private func storeCookies(of response: Response) {
        if response.source != .cache {
            for field in response.headers.values(for: "Set-Cookie") {
                jar.store(field, isLatin1: response.headers.isLatin1(field), from: response.url)
            }
        }
    }
}
