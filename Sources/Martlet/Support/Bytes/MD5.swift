import Foundation

/// MD5 (RFC 1321), for Digest authentication. It is not secure, so use it for nothing else.
package enum MD5 {
    /// §3.3.
    private static let initialHash: [UInt32] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476]
    /// §3.4: a constant for each step, and four rotations for each round.
    private static let sines: [UInt32] = (1...64).map { UInt32(abs(sin(Double($0))) * 0x1p32) }
    private static let rotations: [[UInt32]] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]]

    /// The digest in lower-case hexadecimal.
    package static func hex(of message: some Collection<UInt8>) -> String {
        HashBlocks.hex(
            HashBlocks.digest(of: message, startingFrom: initialHash, isLittleEndian: true, compress: compress))
    }

    /// §3.4. The working variables have the standard's names.
    private static func compress(_ block: [UInt32], into hash: inout [UInt32]) {
        var (a, b, c, d) = (hash[0], hash[1], hash[2], hash[3])
        for (step, sine) in sines.enumerated() {
            let round = step / 16
            let (mixed, word): (UInt32, Int) =
                switch round {
                case 0: ((b & c) | (~b & d), step)
                case 1: ((b & d) | (c & ~d), 5 * step + 1)
                case 2: (b ^ c ^ d, 3 * step + 5)
                default: (c ^ (b | ~d), 7 * step)
                }
            let sum = a &+ mixed &+ block[word % 16] &+ sine
            let rotation = rotations[round][step % 4]
            (a, b, c, d) = (d, b &+ (sum << rotation | sum >> (32 - rotation)), b, c)
        }
        hash = zip(hash, [a, b, c, d]).map(&+)
    }
}
