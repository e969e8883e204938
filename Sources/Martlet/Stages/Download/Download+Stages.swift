import Foundation

extension Download {
    /// Writes each streamed body to a file. It runs beneath users' middleware, so that middleware sees `fileURL` and
    /// its retries resume the download.
    struct Save: Middleware {
        let download: Download

        func send(_ original: Request, next: any Transport) async throws -> Response {
            var request = original
            if download.hasEnded { request.wantsStream = false }
            guard request.wantsStream, request.downloadDestination != nil else { return try await next.send(request) }
            // A copy with another method is a middleware's own request, which must not spoil what can be resumed.
            let isSideRequest = request.method != download.method
            if isSideRequest { request.context[TransferProgress.Reporter.self] = nil }
            return try await download.save(for: request, resumes: !isSideRequest) { file in
                // Its token may have expired while it waited for the file.
                try await request.renewCredential()
                return try await Resumption(file: file, caller: download.caller, next: next).fetch(request)
            }
        }
    }

    /// Replaces the destination with the body of the response that the middleware and the status check have passed.
    struct Commit: Middleware {
        /// Downloads to one place take turns for all their attempts, or each would spoil what the other could resume.
        private static let destinations = AsyncQueue()
        private static let fileIsGone = ServiceError(
            .file,
            "A middleware returned a response whose file has been moved or removed. "
                + "Leave the file where it is; to keep a response for a later task, use collected()")

        let download: Download

        func send(_ request: Request, next: any Transport) async throws -> Response {
            guard request.method != .HEAD else { throw ServiceError.invalid("A HEAD request has nothing to download") }
            let paths = try DownloadPaths(for: download.destination)
            let place = download.destination.standardizedFileURL.path
            request.beginWait(for: "another download to the same file")
            try await Self.destinations.enter(place, orIfCancelled: ServiceError.cancelled)
            request.endWait()
            defer {
                download.end()
                Self.destinations.leave(place)
            }
            var response = try await next.send(request)
            guard response.deliversFile else { return try await response.collected() }
            if response.stream == nil, let url = response.fileURL, File.Status(path: url.path) == nil {
                throw Self.fileIsGone
            }
            if download.savedPath(of: response) == nil { response = try await saveBody(of: response, to: request) }
            guard let path = download.savedPath(of: response) else { throw ServiceError.missingBody(of: request) }
            try await runBlocking { try download.commit(path, to: paths.destination) }
            response.data = Data()
            response.fileURL = download.destination
            return response
        }

        /// Saves a body that a middleware has made.
        private func saveBody(of response: Response, to request: Request) async throws -> Response {
            try await download.save(for: request, resumes: false) { file in
                try file.beginUnchecked()
                try await file.write(response.pieces(), for: request)
                var written = response
                written.stream = nil
                return written
            }
        }
    }
}
