import Foundation

/// Fetches one body into a partial file. It asks only for the missing bytes, and starts afresh if the response does not
/// fit the file.
struct Resumption {
    let file: PartialFile
    let caller: ResumeRecord.Caller
    let next: any Transport

    /// Returns a response that delivers the file once the whole file is written. Any other response is returned at
    /// once.
    func fetch(_ request: Request) async throws -> Response {
        var reached: Int64 = 0
        var hasRestarted = false
        while true {
            do {
                let response = try await attempt(request)
                guard response.deliversFile, file.isIncomplete else { return response }
                // A server may send a file in several ranges, but each must bring more of it.
                guard file.progress.completed > reached, request.method == .GET else { throw PartialFile.Mismatch() }
                reached = file.progress.completed
            } catch is PartialFile.Mismatch {
                try file.discard()
                guard !hasRestarted, request.method == .GET else { throw PartialFile.Mismatch.error }
                hasRestarted = true
                reached = 0
            }
        }
    }

    private func attempt(_ original: Request) async throws -> Response {
        var request = original
        // Ranges count the bytes as they are sent, so a compressed response cannot be resumed.
        request.headers["Accept-Encoding"] = request.headers["Accept-Encoding"] ?? "identity"
        let resuming = try file.beginAttempt(request, from: caller)
        request.headers.replace(with: resuming)
        let received = ReceivedByteCount()
        request.context[ReceivedByteCount.self] = received

        var response = try await next.send(request)
        if !resuming.isEmpty, [204, 412, 416].contains(response.statusCode) { throw PartialFile.Mismatch() }
        // Remove the range headers that we added, since a caller who resends this request wants the whole file.
        for (name, _) in resuming { response.request?.headers[name] = nil }
        guard response.deliversFile else { return try await response.collected() }
        let start = ContinuousClock.Instant.now
        try file.begin(response)
        try await file.write(response.pieces(), for: request, received: received)
        response.stream = nil
        response.data = Data()
        response.metrics?.total += .now - start

        // The caller asked for no range, so present the result as a 200 with the whole file.
        if response.statusCode == 206, original.headers["Range"] == nil {
            response.statusCode = 200
            response.headers[Request.Headers.contentLength] = ContentRange(response).map { String($0.total) }
            response.headers["Content-Range"] = nil
        }
        return response
    }
}

extension PartialFile {
    /// Drains the body of the response that was begun, within the request's limit, and reports the progress.
    func write(_ body: BodyStream, for request: Request, received: ReceivedByteCount? = nil) async throws {
        let reporter = request.context[TransferProgress.Reporter.self]
        let limit: Int? = request.maxDownloadSize
        try checkSize(progress.total ?? progress.completed, limit: limit)
        try await body.takeSource().drain { [self] bytes in
            guard !bytes.isEmpty else { return }
            let count = Int64(bytes.count)
            if received?.differs(from: bytesOfResponse + count) == true { try noteAlteredBody() }
            try checkSize(progress.completed + count, limit: limit)
            try write(bytes)
            let progress = progress
            reporter?.report(.down, completed: progress.completed, total: progress.total)
        }
        if received?.differs(from: bytesOfResponse) == true { try noteAlteredBody() }
        try endResponse()
    }

    /// Throws if the size is over the limit, and discards the partial file, since resuming it would only fail again.
    private func checkSize(_ size: Int64, limit: Int?) throws {
        guard let limit, size > limit else { return }
        try discard()
        throw ServiceError.downloadTooLarge(limit)
    }
}
