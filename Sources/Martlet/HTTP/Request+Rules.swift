import Foundation

// Validation, and the rules that middleware and transports apply to a request.
extension Request {
    /// Whether `url` has the scheme, host and port of the service's base URL. Add credentials only when it has.
    ///
    /// For a plain `http` base on its default port, the same host over `https` counts too.
    public func isServiceOrigin(_ url: URL) -> Bool {
        guard let serviceOrigin else { return false }
        let text = url.absoluteString
        if text.begins(with: serviceOrigin + "/") { return true }
        return (try? Address(text)).map { Address.origin(serviceOrigin, covers: $0.origin) } ?? false
    }

    /// Another request for a middleware to send on the way, as for a token. Its response is held in memory.
    ///
    /// It has this one's service, deadline, idle timeout, size limit and networks, and none of its headers, body,
    /// context or file.
    public func related(_ method: Method = .GET, url: URL, headers: Headers = Headers(), body: Body? = nil) -> Request {
        var request = Request(method, url: url, headers: headers, body: body)
        request.serviceOrigin = serviceOrigin
        request.deadline = deadline
        request.startedAt = startedAt
        request.idleTimeout = idleTimeout
        request.maxResponseSize = maxResponseSize
        request.avoidedNetworks = avoidedNetworks
        request.record = TaskRecord()
        return request
    }

    /// Whether a transport should undo the `Content-Encoding` of the response with this head.
    ///
    /// A range of a compressed body is never decompressed. By default, neither is a gzip file that is being downloaded.
    public func decompresses(_ head: Response) -> Bool {
        if head.statusCode == 206, ContentRange(head)?.isWhole != true { return false }
        return decompression ?? !(downloadDestination != nil && head.headers.describesGzipFile)
    }

    /// The request, checked and normalized for sending. A service validates every request before a transport sees it.
    ///
    /// - Throws: A ``ServiceError`` of kind `invalidRequest` that says what cannot be sent.
    public func validated() throws -> Request {
        var request = self
        if !isURLChecked {
            let address = try Address(url.absoluteString)
            try request.setURL(address)
            if headers[Headers.authorization] == nil { request.headers[Headers.authorization] = address.authorization }
        }
        try checkSettings()
        request.adoptStatedLength()
        for (name, value) in headers {
            try Self.checkHeader(name, value)
            guard name.equalsIgnoringCase(Headers.contentLength) || name.equalsIgnoringCase("Transfer-Encoding") else {
                continue
            }
            guard request.framingMatches(name, value) else {
                throw ServiceError.invalid("The header \(name) does not match the body; leave it to the transport")
            }
            request.headers[name] = nil
        }
        request.dropTunnelledProxyCredentials()
        if idleTimeout > .forever { request.idleTimeout = .forever }
        return request
    }

    /// The same request with a body stream read into memory, for a transport that cannot send one.
    public func withWholeBody() async throws -> Request {
        guard let body, body.segments == nil else { return self }
        let data = try await body.pieces.data(limit: .max)
        context[TransferProgress.Reporter.self]?.report(.up, completed: Int64(data.count), total: body.knownLength)
        var request = self
        request.body = Body(data)
        return request
    }

    /// Removes `Proxy-Authorization` from an https or WebSocket request. A proxy only tunnels those, so the header
    /// would reach the origin server.
    mutating func dropTunnelledProxyCredentials() {
        let name = "Proxy-Authorization"
        guard headers[name] != nil else { return }
        if origin.begins(with: "https:") || headers["Upgrade"] != nil { headers[name] = nil }
    }

    /// Gives a stream of unknown length the one that `Content-Length` states, which the stream must then have.
    mutating func adoptStatedLength() {
        guard body != nil, body?.knownLength == nil else { return }
        let stated: Int64? = headers[Headers.contentLength]?.wholeNumber
        body?.knownLength = stated == .max ? nil : stated
    }

    /// Whether the response's body may stay unread indefinitely. A download does not count, since its body is read as
    /// fast as it arrives.
    var isLongLived: Bool { wantsStream && downloadDestination == nil }

    var sendsStream: Bool { body != nil && body?.segments == nil }

    private func checkSettings() throws {
        guard method.rawValue.isToken else { throw ServiceError.invalid("The method is not a valid HTTP token") }
        guard idleTimeout > .zero else { throw ServiceError.invalid(".IdleTimeout must be more than zero") }
        guard maxResponseSize >= 0 else { throw ServiceError.invalid(".MaxResponseSize must not be negative") }
        guard (maxDownloadSize ?? 0) >= 0 else { throw ServiceError.invalid(".MaxDownloadSize must not be negative") }
        guard maxMessageSize >= 0 else { throw ServiceError.invalid(".MaxMessageSize must not be negative") }
        guard method != .HEAD || body == nil else { throw ServiceError.invalid("A HEAD request cannot have a body") }
        guard (body?.knownLength ?? 0) >= 0 else { throw ServiceError.invalid("A body's length must not be negative") }
        guard body?.isSpent != true else {
            throw ServiceError.invalid("The body is a stream that has been read, and cannot be sent again")
        }
    }

    private static func checkHeader(_ name: String, _ value: String) throws {
        guard name.isToken else {
            let start = String(utf8: name.utf8.prefix(while: \.isTokenByte).prefix(40))
            throw ServiceError.invalid("The header name that starts \"\(start)\" is not a valid HTTP token")
        }
        let hasControl = value.withBytes { $0.contains { $0.isControl && $0 != UInt8(ascii: "\t") } }
        guard !hasControl else {
            throw ServiceError.invalid("The value of the header \(name) holds a line break or a control character")
        }
        guard !value.utf8.contains(UInt8(ascii: "%")) || !value.contains(Address.emptyValue) else {
            throw ServiceError.invalid("A \\(segment:) or \\(path:) in the header \(name) is empty")
        }
    }

    /// Whether the caller's `Content-Length` or `Transfer-Encoding` matches the header that the transport would send.
    private func framingMatches(_ name: String, _ value: String) -> Bool {
        let length: Int64? = body == nil ? 0 : body?.knownLength
        guard name.equalsIgnoringCase(Headers.contentLength) else {
            return length == nil && value.equalsIgnoringCase("chunked")
        }
        return length != nil && value.wholeNumber == length
    }
}
