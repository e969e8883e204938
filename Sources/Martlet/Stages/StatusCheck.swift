/// Runs above users' middleware, and throws unless the final response counts as a success.
struct StatusCheck: Middleware {
    let coding: JSONCoding

    func send(_ request: Request, next: any Transport) async throws -> Response {
        var response = try await next.send(request)
        response.fillIn(request: request, coding: coding)
        if response.mustBeCollected(for: request) { response = try await response.collected() }
        try response.checkSuccess(for: request)
        return response
    }
}

extension Response {
    /// Inlined, this would enlarge the async frame that every request holds while it waits.
    @inline(never)
    fileprivate func checkSuccess(for request: Request) throws {
        guard request.handshake == nil else { return try checkSocket() }
        try checkStatus(for: request)
        try checkBodyIsPresent(for: request)
    }

    private func checkSocket() throws {
        guard statusCode == ServiceSocket.Handshake.switchingProtocols else {
            var refused = self
            refused.socket = nil
            let hint = isSuccess ? ", or the transport has no WebSockets" : ""
            throw ServiceError(
                .status, "The server refused the WebSocket with status \(statusCode)\(hint)", response: refused)
        }
        guard socket == nil else { return }
        let cause =
            "The response has status 101 and no socket. Either the transport has no WebSockets, "
            + "or a middleware rebuilt the response and did not copy its socket"
        throw ServiceError(.invalidRequest, cause, response: self)
    }

    /// Throws unless the request accepts the status. By default, the response must fully answer the request that was
    /// sent.
    private func checkStatus(for request: Request) throws {
        let failureDetail: String? =
            request.acceptsStatus.map { $0(statusCode) ? nil : "" } ?? failureDetail(for: request)
        guard let failureDetail else { return }
        var refused = self
        refused.stream = nil
        throw ServiceError(.status, "The server answered with status \(statusCode)\(failureDetail)", response: refused)
    }

    /// The text to append to the error's message, which may be empty; nil for a success.
    private func failureDetail(for request: Request) -> String? {
        // Middleware may have added a condition or a range.
        let sent = self.request ?? request
        switch statusCode {
        case 206 where sent.headers["Range"] == nil && !isWholePart:
            return ", and only a part of the body, though no Range was asked for"
        case 200..<300:
            return request.downloadDestination == nil || deliversFile ? nil : ", which brings no file"
        case 304:
            let hasCondition = sent.headers["If-None-Match"] != nil || sent.headers["If-Modified-Since"] != nil
            return hasCondition ? nil : ", though the request had no condition"
        case 300..<400:
            return sent.followsRedirects && request.followsRedirects
                ? ", which is no redirect that can be followed" : nil
        default: return ""
        }
    }

    /// Whether a 206 holds the whole body. Some APIs use `Content-Range` to number a page's items, and such a page
    /// counts as whole.
    private var isWholePart: Bool {
        guard let range = headers["Content-Range"] else { return false }
        return !range.lowercased().begins(with: "bytes") || ContentRange(self)?.isWhole == true
    }
}
