import Foundation

/// Cuts a stream into lines at LF, CRLF and CR, wherever its pieces happen to end. Each byte is looked at once.
final class LineReader {
    static let limit: Int = 16 << 20

    private let source: () async throws -> Data?
    private var piece: [UInt8] = []
    private var position: Int = 0
    private var endedWithCR: Bool = false
    private var isAtEnd: Bool = false
    /// The start of a line that runs on into the next piece.
    private var partial: [UInt8] = []
    /// How many lines have been read.
    private(set) var count: Int = 0

    init(_ source: @escaping () async throws -> Data?) { self.source = source }

    /// The next line without its ending; nil once the bytes at hand hold no further whole one.
    func nextAtHand() throws -> ArraySlice<UInt8>? {
        if endedWithCR, position < piece.count {
            if piece[position] == 0x0A { position += 1 }
            endedWithCR = false
        }
        let end: Int = piece[position...].firstIndex { $0 == 0x0A || $0 == 0x0D } ?? piece.count
        var line: ArraySlice<UInt8> = piece[position..<end]
        guard partial.count + line.count <= Self.limit else {
            throw ServiceError(.tooLarge, "A line of the stream is longer than 16 MiB")
        }
        position = min(end + 1, piece.count)
        guard end < piece.count else {
            partial += line
            return nil
        }
        endedWithCR = piece[end] == 0x0D
        if !partial.isEmpty { line = takePartial(adding: line) }
        return try counted(line)
    }

    /// Waits for more bytes. Returns false at the end of the stream.
    func fill() async throws -> Bool {
        guard !isAtEnd, let data = try await source() else {
            isAtEnd = true
            return false
        }
        (piece, position) = (Array(data), 0)
        return true
    }

    /// The next line, the last one included even if nothing ends it.
    func next() async throws -> ArraySlice<UInt8>? {
        repeat {
            if let line = try nextAtHand() { return line }
        } while try await fill()
        return partial.isEmpty ? nil : try counted(takePartial(adding: []))
    }

    private func takePartial(adding rest: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
        partial += rest
        defer { partial = [] }
        return partial[...]
    }

    private func counted(_ line: ArraySlice<UInt8>) throws -> ArraySlice<UInt8> {
        count += 1
        guard count == 1 else { return line }
        guard !line.starts(with: [0xFF, 0xFE]), !line.starts(with: [0xFE, 0xFF]) else {
            throw ServiceError(.decoding, "The stream is in UTF-16 or UTF-32, which cannot be read by lines")
        }
        return line.starts(with: [0xEF, 0xBB, 0xBF]) ? line.dropFirst(3) : line
    }
}
