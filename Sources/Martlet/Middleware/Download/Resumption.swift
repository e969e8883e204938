import Foundation

/// Asks for the rest of a partial file, and starts afresh when the answer does not fit it.
///
/// It lies beneath the user's middleware, so every retry resumes.
struct Resumption: Middleware {
    func send(_ request: Request, next: any Transport) async throws -> Response {
        guard case .partial(let file) = request.fields.destination else { return try await next.send(request) }
        var reached: Int64 = 0
        var hasRestarted: Bool = false
        while true {
            do {
                let response: Response = try await attempt(request, into: file, next: next)
                guard response.isSuccess, let size = file.incompleteSize else { return response }
                // A server may send a file in several ranges, but each must bring more of it.
                guard size > reached, request.method == .GET else { throw PartialFile.Mismatch() }
                reached = size
            } catch is PartialFile.Mismatch {
                try file.discard()
                guard !hasRestarted, request.method == .GET else { throw PartialFile.Mismatch.error }
                (hasRestarted, reached) = (true, 0)
            }
        }
    }

    private func attempt(_ original: Request, into file: PartialFile, next: any Transport) async throws -> Response {
        let resuming: [Request.Headers.Field] = try file.beginAttempt(original)
        defer { file.endAttempt() }
        var request: Request = original
        for (name, value) in resuming { request.headers[name] = value }
        // Ranges count the bytes as they are sent, so a compressed reply cannot be resumed.
        request.headers["Accept-Encoding"] = request.headers["Accept-Encoding"] ?? "identity"
        var response: Response = try await next.send(request)
        if !resuming.isEmpty, [412, 416].contains(response.statusCode) { throw PartialFile.Mismatch() }
        response = try file.taking(response, for: request)
        // To the caller it is the whole file, as was asked.
        if response.statusCode == 206, original.headers["Range"] == nil {
            response.statusCode = 200
            response.headers[Request.Headers.contentLength] = ContentRange(response).map { String($0.total) }
            response.headers["Content-Range"] = nil
        }
        return response
    }
}

extension PartialFile {
    /// Writes a reply that came in memory. One that a wrapper has only rebuilt is in the file already.
    fileprivate func taking(_ original: Response, for request: Request) throws -> Response {
        guard original.isSuccess, original.fileURL == nil else { return original }
        var response: Response = original
        response.data = Data()
        if !hasWholeReply || !original.data.isEmpty {
            let receiver = Receiver(request, outcome: Promise())
            try receiver.begin(response)
            try original.data.withUnsafeBytes(receiver.append)
            try checkReplyIsWhole()
        }
        response.fields.fileURL = url
        return response
    }
}

extension Pipeline {
    /// Runs a download. The destination is replaced only after the middleware and the status check have passed it.
    func download(_ original: Request, to destination: URL) async throws -> Response {
        guard original.method != .HEAD else { throw ServiceError.invalid("A HEAD request has nothing to download") }
        try Task.checkCancellation()
        let file: PartialFile
        do { file = try await PartialFile(for: destination) } catch let problem as Problem {
            throw ServiceError(problem)
        }
        var request: Request = original
        request.fields.destination = .partial(file)
        do {
            var response: Response = try await exchange(request)
            guard response.isSuccess else {
                file.abandon()
                return response
            }
            if response.fileURL == nil, !file.hasWholeReply || !response.data.isEmpty {
                // A middleware answered by itself.
                _ = try file.beginAttempt(request, resuming: false)
                response = try file.taking(response, for: request)
            }
            guard file.incompleteSize == nil else { throw ServiceError(.connection, "The download is not whole") }
            try Task.checkCancellation()
            try file.commit()
            response.fields.fileURL = destination
            return response
        } catch {
            file.abandon()
            if let problem = error as? Problem { throw ServiceError(problem) }
            throw error is PartialFile.Mismatch ? PartialFile.Mismatch.error : error
        }
    }
}
