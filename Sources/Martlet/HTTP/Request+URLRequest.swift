import Foundation

extension Request {
    /// The method, URL, headers, body, cache policy, idle timeout and use of cookies of a `URLRequest`.
    ///
    /// Its `httpBodyStream` can be sent once. With no URL, the request fails when it is sent.
    public init(_ native: URLRequest) {
        let url = native.url ?? URL(fileURLWithPath: "/")
        self.init(Method(native.httpMethod ?? "GET"), url: url, headers: Headers(native.allHTTPHeaderFields ?? [:]))
        handlesCookies = native.httpShouldHandleCookies
        // A `URLRequest` always has a cache policy and a timeout. Treat its default values as unset, so that a
        // service's defaults apply.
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
private final class InputStreamSource: BodySource {
    private static let pieceSize = 64 << 10

    /// Only the queue uses it.
    private let stream: Unchecked<InputStream>
    private let queue = DispatchQueue(label: "martlet.input-stream")

    init(_ stream: InputStream) { self.stream = Unchecked(value: stream) }

    deinit { queue.async { [stream] in if stream.value.streamStatus != .notOpen { stream.value.close() } } }

    func next() async throws -> Data? {
        try await runBlocking(on: queue) { [stream] in try Self.read(stream.value) }
    }

    private static func read(_ stream: InputStream) throws -> Data? {
        if stream.streamStatus == .notOpen { stream.open() }
        var buffer = [UInt8](repeating: 0, count: pieceSize)
        // A stream that another request has read would pass for an empty one.
        let count = stream.streamStatus == .closed ? -1 : stream.read(&buffer, maxLength: buffer.count)
        guard count >= 0 else { throw ServiceError(.file, "The URLRequest's httpBodyStream cannot be read") }
        return count == 0 ? nil : Data(buffer[..<count])
    }
}
