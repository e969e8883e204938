/// What MD5, SHA-1 and SHA-256 share (FIPS 180-4 §5): a padded message, taken in blocks of 16 words.
enum HashBlocks {
    private static let blockSize = 64

    static func digest(
        of message: some Collection<UInt8>, startingFrom initial: [UInt32], isLittleEndian: Bool = false,
        compress: ([UInt32], inout [UInt32]) -> Void
    ) -> [UInt8] {
        func ordered<Word: FixedWidthInteger>(_ word: Word) -> Word { isLittleEndian ? word.byteSwapped : word }
        let bytes: [UInt8] = padded(message, length: ordered(UInt64(message.count) * 8).bigEndianBytes)
        var hash = initial
        for block in stride(from: 0, to: bytes.count, by: blockSize) {
            let words: [UInt32] = stride(from: block, to: block + blockSize, by: 4).map { start in
                ordered(bytes[start..<start + 4].reduce(0) { $0 << 8 | UInt32($1) })
            }
            compress(words, &hash)
        }
        return hash.flatMap { ordered($0).bigEndianBytes }
    }

    /// In lower case.
    static func hex(_ digest: [UInt8]) -> String {
        String(utf8: digest.flatMap { [($0 >> 4).hexDigit.lowercased, $0.hexDigit.lowercased] })
    }

    /// The message, a one bit, zeros, and the length in bits, which together fill whole blocks.
    private static func padded(_ message: some Collection<UInt8>, length: [UInt8]) -> [UInt8] {
        var bytes = Array(message) + [0x80]
        while (bytes.count + length.count) % blockSize != 0 { bytes.append(0) }
        return bytes + length
    }
}

extension FixedWidthInteger {
    var bigEndianBytes: [UInt8] { withUnsafeBytes(of: bigEndian) { Array($0) } }
}
