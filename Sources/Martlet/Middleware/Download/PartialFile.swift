import Foundation

/// A download in the making, with the record that says what its bytes belong to in a `.json` file beside it.
///
/// A record is removed before the bytes are, and written before any come, so it never describes another file's bytes.
final class PartialFile: Sendable {
    /// The server's answer to a range cannot be joined to the bytes at hand.
    struct Mismatch: Error {
        static let error = ServiceError(.connection, "The reply's Content-Range or length does not fit its bytes")
    }

    /// One exchange's work on the file.
    private struct Attempt {
        /// Nil when the request is not one that can be resumed.
        var asked: (request: Request, caller: ResumeRecord.Caller)?
        var record: ResumeRecord?
        var size: Int64 = 0
        var isResuming: Bool = false
        /// False when the caller asks for a range of their own, whose response is stored as it comes.
        var managesRanges: Bool = false
        /// Where the response's bytes start in the file and must end, and where the file does.
        var start: Int64 = 0
        var end: Int64?
        var total: Int64?
        var hasWholeResponse: Bool = false
    }

    private static let lockPoll: Duration = .milliseconds(20)

    private let file: File
    /// Nil once the file has been closed.
    private let attempt = Locked<Attempt?>(Attempt())

    var path: String { file.path }
    private var recordPath: String { Self.recordPath(for: file.path) }

    /// Waits while another task or process has the file.
    init(path: String, mode: mode_t?) async throws {
        file = try await Self.lock(path)
        if let mode { file.setMode(mode) }
    }

    static func recordPath(for path: String) -> String { path + ".json" }

    static func remove(at path: String) {
        unlink(recordPath(for: path))
        unlink(path)
    }

    private static func lock(_ path: String) async throws -> File {
        while true {
            let file = try File(path, flags: O_RDWR | O_CREAT | O_NOFOLLOW)
            while !file.tryLock() { try await Task.sleep(for: lockPoll) }
            // The last holder may have moved or removed the file.
            if try file.status().inode == File.Status(path: path)?.inode { return file }
        }
    }

    // MARK: One exchange

    /// Starts an exchange. Returns the headers that resume it, if it can be resumed.
    func beginAttempt(_ request: Request, from caller: ResumeRecord.Caller) throws -> Request.Headers {
        try update { attempt in
            let size: Int64 = try file.status().size
            let managesRanges: Bool = request.headers["Range"] == nil
            attempt = Attempt(size: size, managesRanges: managesRanges)
            guard request.method == .GET, managesRanges else { return [:] }
            attempt.asked = (request, caller)
            guard let record = ResumeRecord(contentsOf: recordPath), record.resumes(request, from: caller) else {
                return [:]
            }
            attempt.record = record
            guard size > 0, size <= (record.length ?? .max) else { return [:] }
            attempt.isResuming = true
            // With every byte at hand, asking for the last again still shows whether the file has changed.
            let first: Int64 = size == record.length ? size - 1 : size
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
            try Self.place(response, length: length, in: &attempt)
            if let length, attempt.end.map({ $0 - attempt.start }) != length { throw Mismatch() }
            guard attempt.start == 0 else {
                try file.truncate(to: attempt.start)
                attempt.size = attempt.start
                return
            }
            try clear(&attempt)
            guard let (request, caller) = attempt.asked,
                let record = ResumeRecord(response, to: request, from: caller, length: attempt.total)
            else { return }
            attempt.record = record
            try JSONCoding.standard.encode(record).withUnsafeBytes {
                try File(recordPath, flags: O_WRONLY | O_CREAT | O_EXCL).write($0, at: 0)
            }
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try update { attempt in
            guard attempt.size + Int64(bytes.count) <= (attempt.end ?? .max) else { throw Mismatch() }
            try file.write(bytes, at: attempt.size)
            attempt.size += Int64(bytes.count)
        }
    }

    /// Says that the bytes are not those that the server counts, so that its lengths and ranges do not apply.
    func noteAlteredBody() throws {
        try update { attempt in
            guard attempt.start == 0, attempt.end == attempt.total else { throw Mismatch() }
            if attempt.record.taken() != nil { try removeRecord() }
            attempt.end = nil
            attempt.total = nil
        }
    }

    /// Throws if a response that ended cleanly was shorter than it said.
    func endResponse() throws {
        try update { attempt in
            if let end = attempt.end, attempt.size != end { throw Mismatch() }
            attempt.hasWholeResponse = true
        }
    }

    var progress: TransferProgress {
        attempt.withLock { TransferProgress(completed: $0?.size ?? 0, total: $0?.total) }
    }

    /// How many of the file's bytes the current response has brought.
    var bytesOfResponse: Int64 { attempt.withLock { ($0?.size ?? 0) - ($0?.start ?? 0) } }

    /// Whether the server has sent only a part of the file so far.
    var isIncomplete: Bool { attempt.withLock { ($0?.size ?? 0) < ($0?.total ?? 0) } }

    func discard() throws { try update(clear) }

    // MARK: The end

    /// Whether another try could go on from here. A whole file that was refused would only be refused again.
    var isWorthKeeping: Bool {
        let isWhole: Bool = attempt.withLock { $0?.hasWholeResponse == true } && !isIncomplete
        if isWhole, !Task.isCancelled { return false }
        return (try? file.status().size) != 0 && File.Status(path: recordPath) != nil
    }

    /// Refuses any further write, as from an exchange that a middleware has left running.
    func close() { attempt.withLock { $0 = nil } }

    func unlock() { file.unlock() }

    // MARK: Rules

    /// Works out which bytes of the file a response holds.
    private static func place(_ response: Response, length: Int64?, in attempt: inout Attempt) throws {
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
        guard attempt.isResuming, let record = attempt.record, let caller = attempt.asked?.caller,
            record.describes(response, from: caller)
        else { return false }
        if let length = record.length, length != range.total { return false }
        return range.bytes.lowerBound <= attempt.size
    }

    /// Some servers send just the range under status 200, so a plain answer to one must show that it is a whole file.
    private static func wholeLength(of response: Response, length: Int64?, _ attempt: Attempt) throws -> Int64? {
        let validator: String? = response.headers["ETag"] ?? response.headers["Last-Modified"]
        if validator == nil || validator == attempt.record?.validator {
            guard let known = attempt.record?.length, response.statusCode == 200 else { throw Mismatch() }
            return known
        }
        if let length, let known = attempt.record?.length, length == known - attempt.size { throw Mismatch() }
        return length
    }

    private func update<Value>(_ change: (inout Attempt) throws -> Value) throws -> Value {
        try attempt.withLock { stored in
            guard var attempt = stored else { throw ServiceError.cancelled }
            defer { stored = attempt }
            return try withServiceErrors { try change(&attempt) }
        }
    }

    private func clear(_ attempt: inout Attempt) throws {
        try removeRecord()
        // Truncating makes ext4 flush the whole file when it is closed.
        if try file.status().size > 0 { try file.truncate(to: 0) }
        attempt.record = nil
        attempt.size = 0
    }

    private func removeRecord() throws {
        guard unlink(recordPath) == 0 || errno == ENOENT else { throw File.failure("remove", recordPath) }
    }
}
