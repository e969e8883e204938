import Foundation

/// One task's download, and the stage that drains its live bodies into files.
///
/// The stage lies beneath the user's middleware, which so sees `fileURL`, and whose retries resume. The destination is
/// replaced only after the middleware and the status check, and only by the body of the response that they passed.
final class Download: Middleware {
    /// Stands in a response's context, to show whose partial file its `fileURL` names.
    private struct Receipt: Sendable {
        let download: UUID
        let fileURL: URL
    }

    /// A whole body that the stage has written.
    private struct Saved {
        let fileURL: URL
        let method: Request.Method
        let likeness: Response.Likeness
    }

    private static let bodyIsGone = ServiceError.bodyLeftOut(kind: .file)

    private let id = UUID()
    private let request: Request
    private let caller: ResumeRecord.Caller
    private let files: DownloadFiles
    /// Nil once the task has ended.
    private let saved = Locked<[Saved]?>([])

    /// Runs a download. `exchange` passes the request through a pipeline that has the given stage.
    static func run(
        _ request: Request, to destination: URL, keys: KeyRule, exchange: (Download) async throws -> Response
    ) async throws
        -> Response
    {
        guard request.method != .HEAD else { throw ServiceError.invalid("A HEAD request has nothing to download") }
        return try await DownloadTurns.run(request) {
            try Task.checkCancellation()
            let download = Download(request, keys: keys, files: try await DownloadFiles(for: destination))
            return try await download.run(to: destination, exchange: exchange)
        }
    }

    private init(_ request: Request, keys: KeyRule, files: DownloadFiles) {
        self.request = request
        caller = ResumeRecord.Caller(keys: keys)
        self.files = files
    }

    func send(_ original: Request, next: any Transport) async throws -> Response {
        var request = original
        if saved.withLock({ $0 == nil }) { request.wantsStream = false }
        guard request.wantsStream, request.downloadDestination != nil else { return try await next.send(request) }
        // A copy with another method is likely some side request, which must not spoil what can be resumed.
        let isSideRequest = request.method != self.request.method
        if isSideRequest { request.context[TransferProgress.Reporter.self] = nil }
        let file: PartialFile = try await isSideRequest ? files.makeSpare() : files.take()
        var isWhole = false
        defer { if !isWhole { files.giveBack(file) } }

        var response: Response = try await Resumption(file: file, caller: caller, next: next).fetch(request)
        guard response.bringsFile else { return response }
        isWhole = true
        let fileURL = URL(fileURLWithPath: file.path)
        saved.withLock {
            $0?.append(Saved(fileURL: fileURL, method: request.method, likeness: .init(response, to: request)))
        }
        response.fileURL = fileURL
        response.context[Receipt.self] = Receipt(download: id, fileURL: fileURL)
        return response
    }

    private func run(to destination: URL, exchange: (Download) async throws -> Response) async throws -> Response {
        let race: DownloadRace = request.context[DownloadRace.self] ?? DownloadRace()
        race.enter(files)
        var isCommitted = false
        defer {
            saved.withLock { $0 = nil }
            if !isCommitted { files.abandon(wasStopped: race.isStopped) }
            race.leave()
        }
        var response: Response = try await exchange(self)
        guard response.bringsFile else { return try await response.collected() }
        let kept: PartialFile? = try savedFile(of: response).flatMap { files.file(at: $0.path) }
        let file: PartialFile = if let kept { kept } else { try await save(response) }
        try await files.commit(file, race: race)
        isCommitted = true
        response.stream = nil
        response.data = Data()
        response.fileURL = destination
        response.context[Receipt.self] = nil
        return response
    }

    /// The file that the stage wrote a response's body to; nil if a middleware has given it another body.
    private func savedFile(of response: Response) throws -> URL? {
        let saved: [Saved] = saved.current ?? []
        if response.lacksItsBody { return try savedFile(ofRebuilt: response, among: saved) }
        guard response.stream == nil, let url = response.fileURL else { return nil }
        // Every download to one place has a partial file of the same name.
        if let receipt = response.context[Receipt.self], receipt.fileURL == url, receipt.download != id {
            throw Self.bodyIsGone
        }
        if saved.contains(where: { $0.fileURL == url }) { return url }
        guard files.file(at: url.path) == nil else { throw Self.bodyIsGone }
        return nil
    }

    private func savedFile(ofRebuilt response: Response, among saved: [Saved]) throws -> URL? {
        let matches: [Saved] = saved.filter { $0.likeness.matches(response, isAlone: saved.count == 1) }
        if let match = matches.last(where: { $0.method == request.method }) ?? matches.last { return match.fileURL }
        // It may be a middleware's own empty response, which is taken only where it can destroy nothing.
        guard saved.isEmpty, !response.seemsCopied, !files.wouldReplaceBytes else { throw Self.bodyIsGone }
        return nil
    }

    /// Writes a body that a middleware has made.
    private func save(_ response: Response) async throws -> PartialFile {
        let body: BodyStream = try response.pieces()
        let file: PartialFile = try await files.makeSpare()
        try file.beginUnchecked()
        try await file.write(body, for: request)
        return file
    }
}
