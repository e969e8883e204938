/// What SHA-1 and SHA-256 share (FIPS 180-4 §5): a padded message, taken in blocks of 16 words.
enum HashBlocks {
    private static let blockSize = 64

    static func digest(
        of message: some Collection<UInt8>, startingFrom initial: [UInt32], compress: ([UInt32], inout [UInt32]) -> Void
    ) -> [UInt8] {
        let bytes: [UInt8] = padded(message)
        var hash = initial
        for block in stride(from: 0, to: bytes.count, by: blockSize) {
            let words: [UInt32] = stride(from: block, to: block + blockSize, by: 4).map { start in
                bytes[start..<start + 4].reduce(0) { $0 << 8 | UInt32($1) }
            }
            compress(words, &hash)
        }
        return hash.flatMap(\.bigEndianBytes)
    }

    /// The message, a one bit, zeros, and the length in bits, which together fill whole blocks.
    private static func padded(_ message: some Collection<UInt8>) -> [UInt8] {
        let length = (UInt64(message.count) * 8).bigEndianBytes
        var bytes = Array(message) + [0x80]
        while (bytes.count + length.count) % blockSize != 0 { bytes.append(0) }
        return bytes + length
    }
}

extension FixedWidthInteger {
    var bigEndianBytes: [UInt8] { withUnsafeBytes(of: bigEndian) { Array($0) } }
}
