import Foundation

extension Middleware where Self == ClosureMiddleware {
    /// Writes a line when each exchange starts and when it ends, with secrets redacted and no bodies.
    ///
    /// A stream or a download ends with its last byte.
    ///
    /// - Parameters:
    ///   - headers: Whether the header fields follow each line.
    ///   - sink: Where the text goes; standard error by default. It may be called on any thread.
    public static func log(headers: Bool = false, to sink: (@Sendable (String) -> Void)? = nil) -> Self {
        let write: @Sendable (String) -> Void =
            sink ?? { try? FileHandle.standardError.write(contentsOf: Data(($0 + "\n").utf8)) }
        return ClosureMiddleware { request, next in
            let entry = LogEntry(subject: request.description, showsHeaders: headers, write: write)
            entry.begin(headers: request.headers)
            do {
                return entry.following(try await next.send(request))
            } catch {
                entry.fail(error, after: nil)
                throw error
            }
        }.builtIn(startsQuickly: false)
    }
}

/// The lines about one exchange.
private struct LogEntry: Sendable {
    let subject: String
    let showsHeaders: Bool
    let write: @Sendable (String) -> Void
    let start: ContinuousClock.Instant = .now

    func begin(headers: Request.Headers) { write("--> \(subject)" + block(headers)) }

    /// Writes the last line now, or has a live body write it when it ends.
    func following(_ original: Response) -> Response {
        let lead: String = "<-- \(original.statusCode) \(subject)"
        let headers: String = block(original.headers)
        guard let stream = original.stream else {
            let fileSize: Int64? = original.fileURL.flatMap { File.Status(path: $0.path)?.size }
            write("\(lead) (\(fileSize ?? Int64(original.data.count)) bytes, \(elapsed))\(headers)")
            return original
        }
        var response: Response = original
        response.stream = stream.watched(end: { ending, size in
            switch ending {
            case .whole: write("\(lead) (\(size) bytes, \(elapsed))\(headers)")
            case .dropped: write("\(lead) (\(size) bytes, \(elapsed), closed by the reader)\(headers)")
            case .failed(let error): fail(error, after: size)
            }
        })
        return response
    }

    func fail(_ error: any Error, after size: Int64?) {
        // Another's error may quote a URL or a credential.
        let cause: String = (error.naming(nil) as? ServiceError)?.message ?? "\(type(of: error))"
        let bytes: String = size.map { "\($0) bytes, " } ?? ""
        write("<-- failed \(subject) (\(bytes)\(elapsed)): \(cause)")
    }

    private var elapsed: String { "\(Int((.now - start) / .milliseconds(1))) ms" }

    private func block(_ fields: Request.Headers) -> String { showsHeaders && !fields.isEmpty ? "\n\(fields)" : "" }
}
