/// Finds the members of the objects that a model is reading: a small hash table for each level of nesting.
///
/// A table is filled when its level turns to another object. The hash is weak, so objects must be of a bounded size.
struct KeyTables: ~Copyable {
    /// The slots that an object uses. At least half of them are empty.
    struct Table: BitwiseCopyable {
        fileprivate let level: UInt8
        fileprivate let mask: UInt8

        /// Nil for an object that is too large, or that has keys which cannot be found by their bytes.
        @inline(__always)
        init?(for object: JSONTape.Token) {
            guard object.kind == .object, object.childCount < KeyTables.slotsPerTable / 2 else { return nil }
            level = object.level % UInt8(KeyTables.maxLevels)
            mask = UInt8.max &>> (UInt8(object.childCount).leadingZeroBitCount - 1)
        }

        /// The slot for a hash, or the one that is some steps after it.
        @inline(__always)
        fileprivate func slot(_ hash: Int) -> Int { Int(level) &* KeyTables.slotsPerTable &+ hash & Int(mask) }
    }

    /// Deeper levels share these tables, which at worst are then filled again.
    private static var maxLevels: Int { 8 }
    private static var slotsPerTable: Int { 256 }

    /// The token of the object that each table is for.
    private var objects: TrivialArray<Int>
    /// The tokens of keys. Zero, which is the root's token, marks an empty slot.
    private var slots: TrivialArray<UInt32>

    init(depth: Int) {
        let levels = min(depth, Self.maxLevels)
        objects = TrivialArray(repeating: -1, count: levels)
        slots = TrivialArray(repeating: 0, count: levels * Self.slotsPerTable)
    }

    /// The token of the value with this key.
    @inline(__always)
    mutating func value(for name: JSONText, in object: Int, table: Table, of tape: JSONTape) -> Int? {
        if objects[Int(table.level)] != object { fill(table, with: object, of: tape) }
        let firstWord: UInt64 = name.word(at: 0)
        var hash: Int = Self.hash(firstWord: firstWord, length: name.count)
        while case let key = Int(slots[table.slot(hash)]), key != 0 {
            if tape.isKey(key, equalTo: name, firstWord: firstWord) { return key &+ 1 }
            hash &+= 1
        }
        return nil
    }

    @inline(never)
    private mutating func fill(_ table: Table, with object: Int, of tape: JSONTape) {
        objects[Int(table.level)] = object
        slots.fill(table.slot(0)..<table.slot(-1) &+ 1, with: 0)
        for value in tape.children(of: object) {
            let key = tape.tokens[value &- 1]
            let firstWord: UInt64 = tape.text.word(at: Int(key.offset)).keepingBytes(Int(key.length))
            var hash: Int = Self.hash(firstWord: firstWord, length: Int(key.length))
            // Of two equal keys the later gets the later slot, so the first wins, as in Foundation.
            while slots[table.slot(hash)] != 0 { hash &+= 1 }
            slots[table.slot(hash)] = UInt32(truncatingIfNeeded: value &- 1)
        }
    }

    @inline(__always)
    private static func hash(firstWord: UInt64, length: Int) -> Int {
        Int(((firstWord &+ UInt64(truncatingIfNeeded: length)) &* 0x9E37_79B9_7F4A_7C15) &>> 56)
    }
}
