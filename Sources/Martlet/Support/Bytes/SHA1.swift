/// SHA-1 (FIPS 180-4), for a WebSocket's accept key. It is not secure, so use it for nothing else.
enum SHA1 {
    /// §5.3.1.
    private static let initialHash: [UInt32] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0]
    private static let rounds = 80

    static func digest(of message: some Collection<UInt8>) -> [UInt8] {
        HashBlocks.digest(of: message, startingFrom: initialHash, compress: compress)
    }

    /// §6.1.2. The working variables have the standard's names.
    private static func compress(_ block: [UInt32], into hash: inout [UInt32]) {
        var words = block
        for index in block.count..<rounds {
            words.append(rotate(words[index - 3] ^ words[index - 8] ^ words[index - 14] ^ words[index - 16], 1))
        }
        var a = hash[0]
        var b = hash[1]
        var c = hash[2]
        var d = hash[3]
        var e = hash[4]
        for (round, word) in words.enumerated() {
            let mixed = rotate(a, 5) &+ mix(b, c, d, round: round) &+ e &+ word
            e = d
            d = c
            c = rotate(b, 30)
            b = a
            a = mixed
        }
        hash = zip(hash, [a, b, c, d, e]).map(&+)
    }

    /// The function of §4.1.1, plus the constant of §4.2.1.
    private static func mix(_ x: UInt32, _ y: UInt32, _ z: UInt32, round: Int) -> UInt32 {
        switch round {
        case ..<20: ((x & y) ^ (~x & z)) &+ 0x5A82_7999
        case ..<40: (x ^ y ^ z) &+ 0x6ED9_EBA1
        case ..<60: ((x & y) ^ (x & z) ^ (y & z)) &+ 0x8F1B_BCDC
        default: (x ^ y ^ z) &+ 0xCA62_C1D6
        }
    }

    private static func rotate(_ word: UInt32, _ count: UInt32) -> UInt32 { (word << count) | (word >> (32 - count)) }
}
