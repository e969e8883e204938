import Foundation

/// An unfinished download. A resume record, in a `.json` file beside it, says which resource its bytes belong to.
///
/// The record is blanked before old bytes are dropped, and written before new bytes arrive, so it never describes the
/// wrong bytes.
final class PartialFile: Sendable {
    /// The server's response to a range request cannot be joined to the bytes in the file.
    struct Mismatch: Error {
        static let error = ServiceError(.connection, "The response's Content-Range or length does not fit its bytes")
    }

    /// One exchange's work on the file.
    private struct Attempt {
        /// Nil when the request is not one that can be resumed.
        var resumable: (request: Request, caller: ResumeRecord.Caller)?
        var record: ResumeRecord?
        var size: Int64 = 0
        var isResuming = false
        /// False when the caller asks for a range of their own, whose response is stored as it comes.
        var managesRanges = false
        /// The offsets in the file at which the response's bytes start and must end, and the whole file's size.
        var start: Int64 = 0
        var end: Int64?
        var total: Int64?
    }

    let file: File
    private let state = Locked<(attempt: Attempt, isClosed: Bool)>((Attempt(), false))

    var path: String { file.path }
    private var recordPath: String { Self.recordPath(for: file.path) }

    /// The file must be locked.
    init(_ file: File, mode: mode_t?) {
        self.file = file
        if let mode { file.setMode(mode) }
    }

    static func recordPath(for path: String) -> String { path + ".json" }

    // MARK: One exchange

    /// Starts an exchange. Returns the headers that resume it, if it can be resumed.
    func beginAttempt(_ request: Request, from caller: ResumeRecord.Caller) throws -> Request.Headers {
        try update { attempt in
            let size = try file.status().size
            let managesRanges = request.headers["Range"] == nil
            attempt = Attempt(size: size, managesRanges: managesRanges)
            guard request.method == .GET, managesRanges else { return [:] }
            attempt.resumable = (request, caller)
            guard let record = ResumeRecord(beside: file), record.resumes(request, from: caller) else {
                return [:]
            }
            attempt.record = record
            guard size > 0, size <= (record.length ?? .max) else { return [:] }
            attempt.isResuming = true
            // If the file is already complete, ask for its last byte again, to learn whether it has changed on the
            // server.
            let first = size == record.length ? size - 1 : size
            var headers: Request.Headers = ["Range": "bytes=\(first)-"]
            headers.add("If-Range", bytes: record.validatorBytes)
            return headers
        }
    }

    /// Starts on a body that is stored as it comes, whatever its head says.
    func beginUnchecked() throws {
        try update { attempt in
            attempt = Attempt()
            try clear(&attempt)
        }
    }

    /// Takes a successful response's head.
    func begin(_ response: Response) throws {
        try update { attempt in
            let length: Int64? = response.statedLength
            try Self.locateBytes(response, length: length, in: &attempt)
            if let length, attempt.end.map({ $0 - attempt.start }) != length { throw Mismatch() }
            guard attempt.start == 0 else {
                try file.truncate(to: attempt.start)
                attempt.size = attempt.start
                return
            }
            try clear(&attempt)
            guard let (request, caller) = attempt.resumable,
                let record = ResumeRecord(response, to: request, from: caller, length: attempt.total)
            else { return }
            attempt.record = record
            try replaceRecord(with: record)
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try update { attempt in
            guard attempt.size + Int64(bytes.count) <= (attempt.end ?? .max) else { throw Mismatch() }
            try file.write(bytes, at: attempt.size)
            attempt.size += Int64(bytes.count)
        }
    }

    /// Records that middleware has changed the body's size, so that the server's lengths and ranges no longer apply.
    func noteAlteredBody() throws {
        try update { attempt in
            guard attempt.start == 0, attempt.end == attempt.total else { throw Mismatch() }
            if attempt.record.taken() != nil { try replaceRecord(with: ResumeRecord()) }
            attempt.end = nil
            attempt.total = nil
        }
    }

    /// Throws if a response that ended cleanly was shorter than it said.
    func endResponse() throws {
        try update { attempt in if let end = attempt.end, attempt.size != end { throw Mismatch() } }
    }

    var progress: TransferProgress {
        state.withLock { TransferProgress(completed: $0.attempt.size, total: $0.attempt.total) }
    }

    /// How many of the file's bytes the current response has brought.
    var bytesOfResponse: Int64 { state.withLock { $0.attempt.size - $0.attempt.start } }

    /// Whether the server has sent only a part of the file so far.
    var isIncomplete: Bool { state.withLock { $0.attempt.size < $0.attempt.total ?? 0 } }

    func discard() throws { try update(clear) }

    // MARK: The end

    /// Whether another try could go on from here.
    var canBeResumed: Bool { (try? file.status().size) != 0 && ResumeRecord(beside: file)?.validator.isEmpty == false }

    /// Bytes that may not have reached the device are dropped, so that nothing resumes them.
    @Sendable
    func flush() throws {
        do { try file.flush() } catch {
            try? discard()
            throw error
        }
    }

    /// Refuses any further write, and waits for one that is under way.
    func close() { state.withLock { $0.isClosed = true } }

    /// Deletes the file and its record. A different file that has since taken the path is left alone.
    func remove() {
        unlink(recordPath)
        if file.isAtItsPath { unlink(path) }
    }

    func move(to destination: String) throws -> File.Status {
        guard file.isAtItsPath else {
            throw ServiceError(.file, "\(path.printable) was replaced or removed during the download")
        }
        let status = try file.status()
        unlink(recordPath)
        guard rename(path, destination) == 0 else { throw File.failure("rename", path) }
        return status
    }

    // MARK: Rules

    /// Works out which bytes of the file a response holds.
    private static func locateBytes(_ response: Response, length: Int64?, in attempt: inout Attempt) throws {
        let range = ContentRange(response)
        guard attempt.managesRanges, response.statusCode == 206 || range != nil else {
            attempt.total = attempt.isResuming ? try wholeLength(of: response, length: length, attempt) : length
            attempt.end = attempt.total
            return
        }
        guard let range, response.headers.contentCodings.isEmpty else { throw Mismatch() }
        guard range.bytes.lowerBound == 0 || continues(attempt, with: response, range) else { throw Mismatch() }
        attempt.start = range.bytes.lowerBound
        attempt.end = range.bytes.upperBound
        attempt.total = range.total
    }

    private static func continues(_ attempt: Attempt, with response: Response, _ range: ContentRange) -> Bool {
        guard attempt.isResuming, let record = attempt.record, let caller = attempt.resumable?.caller,
            record.describes(response, from: caller)
        else { return false }
        if let length = record.length, length != range.total { return false }
        return range.bytes.lowerBound <= attempt.size
    }

    /// The file's length, from a response to a range request that has no `Content-Range`. Some servers send only the
    /// range with status 200, so this throws if the response may be such a part.
    private static func wholeLength(of response: Response, length: Int64?, _ attempt: Attempt) throws -> Int64? {
        let validator = response.headers["ETag"] ?? response.headers["Last-Modified"]
        if validator == nil || validator == attempt.record?.validator {
            guard let known = attempt.record?.length, response.statusCode == 200 else { throw Mismatch() }
            return known
        }
        if let length, let known = attempt.record?.length, length == known - attempt.size { throw Mismatch() }
        return length
    }

    private func update<Value>(_ change: (inout Attempt) throws -> Value) throws -> Value {
        try state.withLock { state in
            guard !state.isClosed else { throw ServiceError.cancelled }
            return try withServiceErrors { try change(&state.attempt) }
        }
    }

    private func clear(_ attempt: inout Attempt) throws {
        try replaceRecord(with: ResumeRecord())
        // Truncating makes ext4 flush the whole file when it is closed.
        if try file.status().size > 0 { try file.truncate(to: 0) }
        attempt.record = nil
        attempt.size = 0
    }

    private func replaceRecord(with record: ResumeRecord) throws {
        guard unlink(recordPath) == 0 || errno == ENOENT else { throw File.failure("remove", recordPath) }
        try record.write(beside: file)
    }
}
