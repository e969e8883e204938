import Foundation

/// Cuts a stream into lines at LF, CRLF and CR, wherever its pieces happen to end. Each byte is looked at once.
package final class LineReader {
    /// The most bytes that a line may hold.
    package static let limit = 16 * 1024 * 1024

    private static let lineFeed = UInt8(ascii: "\n")
    private static let carriageReturn = UInt8(ascii: "\r")
    private static let utf8BOM: [UInt8] = [0xEF, 0xBB, 0xBF]
    private static let utf16BOMs: [[UInt8]] = [[0xFF, 0xFE], [0xFE, 0xFF]]

    private let source: () async throws -> Data?
    private var piece: [UInt8] = []
    private var position = 0
    /// Whether the last line ended with CR, in which case an LF that comes next belongs to that ending.
    private var endedWithCR = false
    private var isAtEnd = false
    /// The start of a line that runs on into the next piece.
    private var partial: [UInt8] = []
    /// How many lines have been read.
    private(set) var count = 0
    /// Whether the stream began with UTF-8's byte-order mark.
    private(set) var hadBOM = false

    package init(_ source: @escaping () async throws -> Data?) { self.source = source }

    /// The next line without its ending; nil once the buffered bytes hold no further whole line.
    package func nextBuffered() throws -> ArraySlice<UInt8>? {
        if endedWithCR, position < piece.count {
            if piece[position] == Self.lineFeed { position += 1 }
            endedWithCR = false
        }
        let end = endOfLine()
        var line: ArraySlice<UInt8> = piece[position..<end]
        guard partial.count + line.count <= Self.limit else {
            throw Problem(.tooLarge, "A line of the stream is longer than 16 MiB")
        }
        position = min(end + 1, piece.count)
        guard end < piece.count else {
            partial += line
            return nil
        }
        endedWithCR = piece[end] == Self.carriageReturn
        if !partial.isEmpty { line = takePartial(adding: line) }
        return try counted(line)
    }

    /// Waits for more bytes. Returns false at the end of the stream.
    package func fill() async throws -> Bool {
        guard !isAtEnd, let data = try await source() else {
            isAtEnd = true
            return false
        }
        piece = Array(data)
        position = 0
        return true
    }

    /// The last line if nothing ends it, once `fill` has returned false.
    func unendedLine() throws -> ArraySlice<UInt8>? {
        guard !partial.isEmpty else { return nil }
        let line = try counted(takePartial(adding: []))
        return line.isEmpty ? nil : line
    }

    /// A plain loop, since in a debug build `firstIndex` allocates for every byte.
    private func endOfLine() -> Int {
        var index = position
        while index < piece.count {
            let byte = piece[index]
            if byte == Self.lineFeed || byte == Self.carriageReturn { break }
            index += 1
        }
        return index
    }

    private func takePartial(adding rest: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
        partial += rest
        defer { partial = [] }
        return partial[...]
    }

    /// Counts the line, and takes a byte-order mark off the first.
    private func counted(_ line: ArraySlice<UInt8>) throws -> ArraySlice<UInt8> {
        count += 1
        guard count == 1 else { return line }
        guard !Self.utf16BOMs.contains(where: { line.starts(with: $0) }) else {
            throw Problem(.undecodable, "The stream is in UTF-16 or UTF-32, and must be in UTF-8")
        }
        hadBOM = line.starts(with: Self.utf8BOM)
        return hadBOM ? line.dropFirst(Self.utf8BOM.count) : line
    }
}
