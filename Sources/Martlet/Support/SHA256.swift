import Foundation

/// SHA-256 (FIPS 180-4), for names that must not reveal what they stand for. Linux has no CryptoKit.
package enum SHA256 {
    private static let primes: [Double] = (2...311).filter { n in !(2..<n).contains { n % $0 == 0 } }.map(Double.init)
    /// The first 32 bits of the fractions of the primes' square roots, and of their cube roots.
    private static let initial: [UInt32] = primes.prefix(8).map { fraction(of: $0.squareRoot()) }
    private static let rounds: [UInt32] = primes.map { fraction(of: cbrt($0)) }

    package static func hex(of message: some Collection<UInt8>) -> String {
        var bytes: [UInt8] = Array(message) + [0x80]
        bytes += repeatElement(0, count: (120 - bytes.count % 64) % 64)
        bytes += (0..<8).reversed().map { UInt8(truncatingIfNeeded: (UInt64(message.count) * 8) >> ($0 * 8)) }
        var hash: [UInt32] = initial
        for start in stride(from: 0, to: bytes.count, by: 64) { compress(bytes[start..<start + 64], into: &hash) }
        return String(
            utf8: hash.flatMap { word in (0..<8).reversed().map { UInt8(word >> ($0 * 4) & 15).hexDigit.lowercased } })
    }

    private static func fraction(of root: Double) -> UInt32 { UInt32((root - root.rounded(.down)) * 0x1p32) }

    private static func compress(_ block: ArraySlice<UInt8>, into hash: inout [UInt32]) {
        func rotate(_ word: UInt32, _ count: UInt32) -> UInt32 { word >> count | word << (32 - count) }
        var words: [UInt32] = stride(from: block.startIndex, to: block.endIndex, by: 4).map { start in
            block[start..<start + 4].reduce(0) { $0 << 8 | UInt32($1) }
        }
        for index in 16..<64 {
            let (early, late): (UInt32, UInt32) = (words[index - 15], words[index - 2])
            let small0: UInt32 = rotate(early, 7) ^ rotate(early, 18) ^ early >> 3
            let small1: UInt32 = rotate(late, 17) ^ rotate(late, 19) ^ late >> 10
            words.append(words[index - 16] &+ small0 &+ words[index - 7] &+ small1)
        }
        var (a, b, c, d): (UInt32, UInt32, UInt32, UInt32) = (hash[0], hash[1], hash[2], hash[3])
        var (e, f, g, h): (UInt32, UInt32, UInt32, UInt32) = (hash[4], hash[5], hash[6], hash[7])
        for (word, constant) in zip(words, rounds) {
            let big1: UInt32 = rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)
            let big0: UInt32 = rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)
            let choice: UInt32 = e & f ^ ~e & g
            let majority: UInt32 = a & b ^ a & c ^ b & c
            let sum: UInt32 = h &+ big1 &+ choice &+ constant &+ word
            (h, g, f, e, d, c, b, a) = (g, f, e, d &+ sum, c, b, a, sum &+ big0 &+ majority)
        }
        hash = zip(hash, [a, b, c, d, e, f, g, h]).map(&+)
    }
}
