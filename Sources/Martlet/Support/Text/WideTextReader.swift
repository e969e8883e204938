import Foundation

/// Turns a stream that starts with the byte-order mark of UTF-16 or UTF-32 into UTF-8, mark included. Any other stream
/// passes unchanged.
final class WideTextReader {
    private let source: () async throws -> Data?
    private var hasBegun = false
    private var isAtEnd = false
    /// Nil unless the stream is wide.
    private var charset: String?
    /// The start of a mark or of a character, whose rest has yet to arrive.
    private var held = Data()

    init(_ source: @escaping () async throws -> Data?) { self.source = source }

    func next() async throws -> Data? {
        while !isAtEnd {
            let piece: Data? = try await source()
            if hasBegun, charset == nil { return piece }
            isAtEnd = piece == nil
            held += piece ?? Data()
            if !hasBegun {
                let marks = Charset.byteOrderMarks
                let mayBeMark = marks.contains { $0.bytes.count > held.count && $0.bytes.starts(with: held) }
                if mayBeMark, !isAtEnd { continue }
                hasBegun = true
                charset = marks.first { held.starts(with: $0.bytes) && Charset.isWide($0.name) }?.name
            }
            let ready: Data = try takeWholeCharacters()
            if !ready.isEmpty { return ready }
        }
        return nil
    }

    private func takeWholeCharacters() throws -> Data {
        let count: Int = isAtEnd ? held.count : wholeCount
        let ready = held.prefix(count)
        held = Data(held.dropFirst(count))
        return charset == nil ? ready : Data(try Charset.decode(part: ready, label: charset).utf8)
    }

    /// How many of the held bytes end with a whole character.
    private var wholeCount: Int {
        guard let charset else { return held.count }
        let unitSize = charset.begins(with: "UTF-32") ? 4 : 2
        let end = held.count - held.count % unitSize
        guard unitSize == 2, end > 0 else { return end }
        let highByte = held[held.startIndex + end - (charset == "UTF-16LE" ? 1 : 2)]
        return UTF16.isLeadSurrogate(UInt16(highByte) << 8) ? end - unitSize : end
    }
}
