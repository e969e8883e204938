import Foundation

/// A download in the making: `NAME.partial` beside the destination, with its record in `NAME.partial.json`.
///
/// A record is removed before the bytes are, and written before any come, so it never describes another file's bytes.
final class PartialFile: Sendable {
    /// The server's answer to a range cannot be joined to the bytes at hand.
    struct Mismatch: Error {
        static let error = ServiceError(
            .connection, "The reply's Content-Range or length does not fit its bytes")
    }

    private struct State {
        /// Nil when the request is not one that can be resumed.
        var url: URL?
        var record: ResumeRecord?
        var size: Int64 = 0
        var isResuming: Bool = false
        /// False when the caller asks for a range of their own, whose reply is stored as it comes.
        var managesRanges: Bool = false
        /// Where the current reply must end, and where the file does.
        var replyEnd: Int64?
        var total: Int64?
        var isBusy: Bool = false
        var hasWholeReply: Bool = false
    }

    let destination: URL
    private let file: File
    private let state = Locked(State())

    var url: URL { URL(fileURLWithPath: file.path) }
    private var recordPath: String { file.path + ".json" }

    /// Waits while another task or process downloads to the same place.
    init(for destination: URL) async throws {
        let path: String = try File.path(of: destination)
        guard !destination.hasDirectoryPath, File.Status(path: path)?.isRegular != false else {
            throw ServiceError.invalid("Cannot download to \(path.printable): it is a directory, a pipe or a device")
        }
        let (directory, name): (URL, String) = (destination.deletingLastPathComponent(), destination.lastPathComponent)
        try? FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
        let stem: String = name.utf8.count <= 240 ? name : SHA256.hex(of: name.utf8)
        self.destination = destination
        file = try await Self.lock(directory.appendingPathComponent(stem + ".partial").path)
        if let existing = File.Status(path: path) { file.setMode(existing.mode & 0o777 | 0o600) }
    }

    private static func lock(_ path: String) async throws -> File {
        while true {
            let file = try File(path, flags: O_RDWR | O_CREAT | O_NOFOLLOW)
            while !file.tryLock() { try await Task.sleep(for: .milliseconds(20)) }
            // The last holder may have moved or removed the file.
            if try file.status().inode == File.Status(path: path)?.inode { return file }
        }
    }

    /// Starts an exchange. Returns the headers that resume it, if it can be resumed.
    func beginAttempt(_ request: Request, resuming: Bool = true) throws -> [Request.Headers.Field] {
        try state.withLock { state in
            guard !state.isBusy else { throw ServiceError.invalid("A middleware sent one download twice at once") }
            let size: Int64 = try file.status().size
            let managesRanges: Bool = resuming && request.headers["Range"] == nil
            state = State(
                url: request.method == .GET && managesRanges ? request.url : nil, size: size,
                managesRanges: managesRanges, isBusy: true)
            state.record = state.url.flatMap { ResumeRecord(contentsOf: recordPath, requested: $0) }
            guard let record = state.record, size > 0, size <= record.length ?? .max else { return [] }
            // With every byte at hand, asking for the last again still shows whether the file has changed.
            state.isResuming = true
            return [("Range", "bytes=\(size == record.length ? size - 1 : size)-"), ("If-Range", record.validator)]
        }
    }

    func endAttempt() { state.withLock { $0.isBusy = false } }

    /// Takes a successful reply's head. Returns where its bytes start in the file, and the file's length.
    func begin(_ response: Response, length: Int64?) throws -> (offset: Int64, total: Int64?) {
        try state.withLock { state in
            let range = ContentRange(response)
            let isSame: Bool = state.isResuming && state.record?.describes(response) == true
            var start: Int64 = 0
            if state.managesRanges, response.statusCode == 206 || range != nil {
                guard let range, response.headers.contentCodings.isEmpty,
                    range.bytes.lowerBound == 0
                        || isSame && range.bytes.lowerBound <= state.size
                            && state.record?.length ?? range.total == range.total
                else { throw Mismatch() }
                (start, state.replyEnd, state.total) = (range.bytes.lowerBound, range.bytes.upperBound, range.total)
            } else {
                state.total = state.isResuming ? try Self.wholeLength(of: response, length: length, state) : length
                state.replyEnd = state.total
            }
            guard length == nil || length == state.replyEnd.map({ $0 - start }) else { throw Mismatch() }
            if start == 0 { try clear(&state) } else { try file.truncate(to: start) }
            state.size = start
            if start == 0, let url = state.url {
                state.record = ResumeRecord(response, requested: url, length: state.total)
                try state.record.map { try JSONCoding.standard.encode($0) }?.withUnsafeBytes {
                    try File(recordPath, flags: O_WRONLY | O_CREAT | O_EXCL).write($0, at: 0)
                }
            }
            return (start, state.total)
        }
    }

    /// Some servers send just the range under status 200, so a plain reply to one must show that it is a whole file.
    private static func wholeLength(of response: Response, length: Int64?, _ state: State) throws -> Int64? {
        let validator: String? = response.headers["ETag"] ?? response.headers["Last-Modified"]
        if validator == nil || validator == state.record?.validator {
            guard let known = state.record?.length, response.statusCode == 200 else { throw Mismatch() }
            return known
        }
        guard length == nil || length != state.record?.length.map({ $0 - state.size }) else { throw Mismatch() }
        return length
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        try state.withLock { state in
            guard state.size + Int64(bytes.count) <= state.replyEnd ?? .max else { throw Mismatch() }
            try file.write(bytes, at: state.size)
            state.size += Int64(bytes.count)
        }
    }

    /// Throws if a reply that ended cleanly was shorter than it said.
    func checkReplyIsWhole() throws {
        try state.withLock { state in
            guard state.size == state.replyEnd ?? state.size else { throw Mismatch() }
            state.hasWholeReply = true
        }
    }

    /// Whether the latest attempt wrote a reply to its end.
    var hasWholeReply: Bool { state.withLock { $0.hasWholeReply } }

    /// The size so far, if the server has sent only a part of the file.
    var incompleteSize: Int64? { state.withLock { $0.size < $0.total ?? 0 ? $0.size : nil } }

    func discard() throws { try state.withLock { try clear(&$0) } }

    /// Puts the file in its place, in one step.
    func commit() throws {
        unlink(recordPath)
        guard rename(file.path, destination.path) == 0 else { throw File.failure("replace", destination.path) }
        file.unlock()
    }

    /// After a failure, leaves only what can be resumed. A whole file that was refused would only be refused again.
    func abandon() {
        let wasRefused: Bool = hasWholeReply && incompleteSize == nil && !Task.isCancelled
        if wasRefused || (try? file.status().size) == 0 || File.Status(path: recordPath) == nil {
            unlink(recordPath)
            unlink(file.path)
        }
        file.unlock()
    }

    private func clear(_ state: inout State) throws {
        guard unlink(recordPath) == 0 || errno == ENOENT else { throw File.failure("remove", recordPath) }
        // Truncating makes ext4 flush the whole file when it is closed.
        if try file.status().size > 0 { try file.truncate(to: 0) }
        (state.record, state.size) = (nil, 0)
    }
}
