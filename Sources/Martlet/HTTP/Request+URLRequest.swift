import Foundation

extension Request {
    /// In the context of a request that was made from a `URLRequest`: that one, without its headers and body.
    struct FoundationSettings: Sendable {
        private(set) var native: URLRequest

        init(_ original: URLRequest) {
            native = original
            native.httpBody = nil
            native.httpBodyStream = nil
            for (name, _) in original.allHTTPHeaderFields ?? [:] { native.setValue(nil, forHTTPHeaderField: name) }
        }
    }

    /// The method, URL, headers, body, cache policy, idle timeout, networks and use of cookies of a `URLRequest`.
    ///
    /// Its other settings, such as its service type, travel with the request to a `URLSession`.
    ///
    /// Its `httpBodyStream` can be sent once. With no URL, the request fails when it is sent.
    public init(_ native: URLRequest) {
        let url = native.url ?? URL(fileURLWithPath: "/")
        self.init(Method(native.httpMethod ?? "GET"), url: url, headers: Headers(native.allHTTPHeaderFields ?? [:]))
        handlesCookies = native.httpShouldHandleCookies
        // On Linux, to change a copy of one that has no URL traps.
        if native.url != nil { context.insert(FoundationSettings(native)) }
        // A `URLRequest` has a value for every setting. Treat its default values as unset, so that a service's defaults
        // apply.
        let standard = URLRequest(url: url)
        if native.cachePolicy != standard.cachePolicy { cachePolicy = native.cachePolicy }
        if native.timeoutInterval > 0, native.timeoutInterval != standard.timeoutInterval {
            idleTimeout = .seconds(min(native.timeoutInterval, Duration.forever.timeInterval))
        }
        if let data = native.httpBody {
            body = Body(data)
        } else if let stream = native.httpBodyStream {
            let length: Int64? = headers[Headers.contentLength]?.wholeNumber
            body = Body(stream: BodyStream(source: InputStreamSource(stream)), length: length)
        }
    }
}

/// Reads an `InputStream` on a queue of its own, since a read may block.
private final class InputStreamSource: BodySource, Sendable {
    private static let pieceSize = 64 << 10
    /// The streams that a source has begun to read, and has not closed yet.
    private static let claimed = Locked<Set<ObjectIdentifier>>([])

    /// Only the queue uses it.
    private let stream: Unchecked<InputStream>
    private let isOwner = Locked(false)
    private let queue = DispatchQueue(label: "martlet.input-stream")

    init(_ stream: InputStream) { self.stream = Unchecked(value: stream) }

    deinit {
        guard isOwner.current else { return }
        queue.async { [stream] in
            stream.value.close()
            Self.claimed.withLock { _ = $0.remove(ObjectIdentifier(stream.value)) }
        }
    }

    func next() async throws -> Data? { try await runBlocking(on: queue) { try self.read(self.stream.value) } }

    private func read(_ stream: InputStream) throws -> Data? {
        if !isOwner.current { try claim(stream) }
        var buffer = [UInt8](repeating: 0, count: Self.pieceSize)
        let count = stream.read(&buffer, maxLength: buffer.count)
        guard count >= 0 else { throw ServiceError(.file, "The URLRequest's httpBodyStream cannot be read") }
        return count == 0 ? nil : Data(buffer[..<count])
    }

    /// What another request has left of a stream would pass for the whole body.
    private func claim(_ stream: InputStream) throws {
        let isFree = Self.claimed.withLock { claimed in
            !claimed.contains(ObjectIdentifier(stream)) && stream.streamStatus != .closed
                && claimed.insert(ObjectIdentifier(stream)).inserted
        }
        guard isFree else {
            throw ServiceError(.file, "The URLRequest's httpBodyStream has been read; give each request a new one")
        }
        isOwner.withLock { $0 = true }
        if stream.streamStatus == .notOpen { stream.open() }
    }
}
