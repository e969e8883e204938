/// Checks text that arrives in pieces, which may be cut inside a character.
struct UTF8Validator {
    private static let topBits: UInt64 = 0x8080_8080_8080_8080

    private var state: UInt64 = UTF8State.accept.shift

    /// Whether the bytes so far are valid, and end with a whole character.
    var isWhole: Bool { state & UTF8State.mask == UTF8State.accept.shift }

    /// Returns false once no further bytes could make the text valid.
    mutating func take(_ bytes: UnsafeRawBufferPointer) -> Bool {
        let table: [UInt64] = UTF8State.transitions
        var offset = 0
        while offset < bytes.count {
            let hasWord = bytes.count - offset >= MemoryLayout<UInt64>.size
            if hasWord, isWhole, bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self) & Self.topBits == 0 {
                offset += MemoryLayout<UInt64>.size
            } else {
                state = table[Int(bytes[offset])] &>> state
                offset += 1
            }
        }
        return state & UTF8State.mask != UTF8State.invalid.shift
    }
}

/// What may come next in UTF-8.
enum UTF8State: UInt64, CaseIterable {
    case invalid
    case accept
    case oneMore
    case twoMore
    case threeMore
    /// After these lead bytes the next byte has a narrower range, which excludes overlong forms, surrogates and values
    /// past U+10FFFF.
    case afterE0
    case afterED
    case afterF0
    case afterF4

    static let mask: UInt64 = 0b11_1111

    /// A shift-based DFA. Each byte's entry has six bits for each state, which hold the `shift` of the next state.
    static let transitions: [UInt64] = (UInt8.min...UInt8.max).map { byte in
        allCases.reduce(0) { fields, state in fields | state.next(after: byte).shift << state.shift }
    }

    var shift: UInt64 { rawValue * 6 }

    private func next(after byte: UInt8) -> UTF8State {
        switch (self, byte) {
        case (.accept, 0x00...0x7F), (.oneMore, 0x80...0xBF): .accept
        case (.accept, 0xE0): .afterE0
        case (.accept, 0xED): .afterED
        case (.accept, 0xF0): .afterF0
        case (.accept, 0xF4): .afterF4
        case (.accept, 0xC2...0xDF), (.twoMore, 0x80...0xBF), (.afterE0, 0xA0...0xBF), (.afterED, 0x80...0x9F): .oneMore
        case (.accept, 0xE1...0xEF), (.threeMore, 0x80...0xBF), (.afterF0, 0x90...0xBF), (.afterF4, 0x80...0x8F):
            .twoMore
        case (.accept, 0xF1...0xF3): .threeMore
        default: .invalid
        }
    }
}
