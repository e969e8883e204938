import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Writes a line when each exchange starts and when it ends, with secrets redacted.
    ///
    /// A stream or a download ends with its last byte.
    ///
    /// - Parameters:
    ///   - headers: Whether the header fields follow each line.
    ///   - bodies: Whether text bodies that are in memory follow, with secret fields masked.
    ///   - maxBodySize: How many bytes of a body are shown.
    ///   - openNames: Query parameters and headers whose values are shown, here and in the task's errors.
    ///   - sink: Where the text goes; standard error by default. It may be called on any thread.
    public static func log(
        headers: Bool = false, bodies: Bool = false, maxBodySize: Int = 1024, keeping openNames: [String] = [],
        to sink: (@Sendable (String) -> Void)? = nil
    ) -> Self {
        let write: @Sendable (String) -> Void = sink ?? writeToStandardError
        return ClosureMiddleware { original, next in
            var request = original
            request.keepReadable(openNames)
            guard !request.isDryRun else { return try await next.send(request) }
            let entry = LogEntry(
                request, showsHeaders: headers, bodyLimit: bodies ? max(maxBodySize, 0) : nil, openNames: openNames,
                write: write)
            entry.begin()
            do {
                return entry.following(try await next.send(request))
            } catch {
                entry.fail(error, after: nil)
                throw error
            }
        }
    }
}

/// The lines about one exchange.
private final class LogEntry: Sendable {
    let showsHeaders: Bool
    /// Nil if bodies are left out.
    let bodyLimit: Int?
    let openNames: [String]
    let request: Request
    let write: @Sendable (String) -> Void
    let start = ContinuousClock.Instant.now
    let subject: String

    init(
        _ request: Request, showsHeaders: Bool, bodyLimit: Int?, openNames: [String],
        write: @escaping @Sendable (String) -> Void
    ) {
        subject = "\(request.method.rawValue.printable) \(request.redactedURL(keeping: openNames))"
        self.request = request
        self.showsHeaders = showsHeaders
        self.bodyLimit = bodyLimit
        self.openNames = openNames
        self.write = write
    }

    @inline(never)
    func begin() {
        write(
            "--> \(subject)" + block(request.headers, of: nil) + body(request.body?.inMemory, request.headers, of: nil))
    }

    /// Writes the last line now, or has a live body write it when it ends.
    @inline(never)
    func following(_ original: Response) -> Response {
        let lead = "<-- \(original.statusCode) \(subject)"
        let headers = block(original.headers, of: original.request)
        guard let stream = original.stream else {
            let fileSize: Int64? = original.fileURL.flatMap { File.Status(path: $0.path)?.size }
            let text = body(original.data, original.headers, of: original.request)
            write("\(lead) (\(fileSize ?? Int64(original.data.count)) bytes, \(elapsed))\(headers)\(text)")
            return original
        }
        var response = original
        response.stream = stream.watched(end: { [self] ending, size in
            switch ending {
            case .whole: write("\(lead) (\(size) bytes, \(elapsed))\(headers)")
            case .dropped: write("\(lead) (\(size) bytes, \(elapsed), closed by the reader)\(headers)")
            case .failed(let error): fail(error, after: size)
            }
        })
        return response
    }

    @inline(never)
    func fail(_ error: any Error, after size: Int64?) {
        // Show only the type of an error that is not a `ServiceError`, since its text may quote a URL or a credential.
        let cause = (error as? ServiceError)?.about(request).message ?? "\(type(of: error))"
        let bytes = size.map { "\($0) bytes, " } ?? ""
        write("<-- failed \(subject) (\(bytes)\(elapsed)): \(cause)")
    }

    private func body(_ data: Data?, _ headers: Request.Headers, of sent: Request?) -> String {
        guard let bodyLimit, let data, !data.isEmpty else { return "" }
        // A multipart body is not shown: a part's name is separate from its value, so redaction would miss a secret.
        let isMultipart = headers.mediaType?.begins(with: "multipart/") == true
        let text: String? =
            isMultipart
            ? nil
            : Redaction.excerpt(of: data, charset: headers.charset, limit: bodyLimit, masking: valuesToMask(and: sent))
        return "\n" + (text ?? "(\(data.count) bytes, not shown)")
    }

    private var elapsed: String { "\(Int((.now - start) / .milliseconds(1))) ms" }

    private func block(_ fields: Request.Headers, of sent: Request?) -> String {
        guard showsHeaders, !fields.isEmpty else { return "" }
        return "\n" + fields.redactedText(keeping: openNames, masking: sent == nil ? [] : valuesToMask(and: sent))
    }

    /// Later stages may have added secrets to the request that was sent.
    private func valuesToMask(and sent: Request?) -> [String] {
        [request, sent].flatMap { $0?.valuesToMask(keeping: openNames) ?? [] }
    }
}
