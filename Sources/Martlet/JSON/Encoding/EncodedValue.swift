/// The text of one value, as a model encodes it. Each value has a buffer of its own, so containers can be filled in any
/// order. An object's members are sorted as it is copied into its parent.
struct EncodedValue: ~Copyable {
    enum Kind {
        /// Nothing has been encoded here yet.
        case blank
        /// A whole value.
        case text
        /// An opening bracket, and elements with commas between them.
        case array
        /// Members, with nothing between them.
        case object
    }

    /// Where a member's text lies: its key in quotes, a colon, and from `valueStart` its value.
    struct Member: BitwiseCopyable {
        /// The first eight bytes of the key, big-endian, so that comparing prefixes compares keys.
        var prefix: UInt64 = 0
        var start: Int
        var valueStart: Int
        var end: Int
        /// The member's place in `gaps`, or -1 if its value is here.
        let gap: Int

        /// The key as it is written, without its quotes.
        var key: Range<Int> { start &+ 1..<valueStart &- 2 }
    }

    var kind: Kind = .blank
    var output = JSONOutput()
    var members = TrivialArray<Member>(capacity: 16)
    var elementCount = 0
    /// Whether a key has escapes or is not ASCII. Such keys cannot be sorted by their written bytes.
    var hasComplexKeys = false
    /// The children that the model can still add to, and where their text will go.
    var gaps: [(offset: Int, child: ModelEncoder)] = []

    /// A value with little room. A model may keep any number of children open, and each has buffers of its own.
    static func small() -> EncodedValue {
        var value = EncodedValue(members: TrivialArray(capacity: 2))
        try? value.output.buffer.reserve(64)
        return value
    }

    mutating func reset() {
        kind = .blank
        output.buffer.keepFirst(0)
        members.keepFirst(0)
        elementCount = 0
        hasComplexKeys = false
        if !gaps.isEmpty { gaps = [] }
    }

    /// Makes room for the next element, whose text the caller appends.
    @inline(__always)
    mutating func beginElement() {
        if elementCount > 0 { output.append(",") }
        elementCount += 1
    }

    /// Records the member whose text has just been appended.
    @inline(__always)
    mutating func endMember(from start: Int, valueStart: Int, gap: Int = -1) {
        guard !output.buffer.hasFailed else { return }
        members.append(Member(start: start, valueStart: valueStart, end: output.count, gap: gap))
    }

    /// A member's key as it was before it was escaped.
    func name(of member: Member) -> String { output.reading { $0.unescapedString(in: member.key) } }

    /// Makes a container a whole value.
    mutating func join() {
        if kind == .array, gaps.isEmpty {
            output.append("]")
        } else if kind != .text {
            var whole = JSONOutput()
            try? whole.buffer.reserve(output.count + members.count + 2)
            append(to: &whole)
            swap(&whole, &output)
        }
        kind = .text
        gaps = []
    }

    /// Appends the whole value. The children in `gaps` must have been joined.
    @inline(never)
    mutating func append(to whole: inout JSONOutput) {
        switch kind {
        case .text: whole.append(0..<output.count, of: output)
        case .array: appendElements(to: &whole)
        case .object, .blank: appendMembers(to: &whole)
        }
    }

    private func appendElements(to whole: inout JSONOutput) {
        var start = 0
        for (offset, child) in gaps {
            whole.append(start..<offset, of: output)
            child.value.append(to: &whole)
            start = offset
        }
        whole.append(start..<output.count, of: output)
        whole.append("]")
    }

    private mutating func appendMembers(to whole: inout JSONOutput) {
        if hasComplexKeys { sortByName() } else { sortByBytes() }
        whole.append("{")
        for place in members.indices {
            if place > 0 { whole.append(",") }
            whole.append(members[place].start..<members[place].end, of: output)
            if members[place].gap >= 0 { appendGap(members[place].gap, to: &whole) }
        }
        whole.append("}")
    }

    @inline(never)
    private func appendGap(_ gap: Int, to whole: inout JSONOutput) { gaps[gap].child.value.append(to: &whole) }

    /// Sorts the members by their keys. If a key is repeated, the last member wins.
    private mutating func sortByBytes() {
        guard members.count > 1 else { return }
        output.reading { text in
            for place in members.indices {
                let key: Range<Int> = members[place].key
                members[place].prefix = text.word(at: key.lowerBound).keepingBytes(key.count).byteSwapped
            }
            func precedes(_ first: Member, _ second: Member) -> Bool {
                guard first.prefix == second.prefix else { return first.prefix < second.prefix }
                return text.part(first.key).precedes(text.part(second.key))
            }
            members.sort(by: precedes)
            var kept = 0
            for place in 1..<members.count {
                if precedes(members[kept], members[place]) { kept &+= 1 }
                if kept < place { members[kept] = members[place] }
            }
            members.keepFirst(kept + 1)
        }
    }

    /// Keys that differ only in their Unicode normal form are one key, which keeps its first spelling.
    @inline(never)
    private mutating func sortByName() {
        var latest: [String: Member] = [:]
        for place in members.indices { latest[name(of: members[place])] = members[place] }
        members.keepFirst(0)
        for case (let name, var member) in latest.ordered(by: { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }) {
            let value: [UInt8] = output.reading { $0.array(in: member.valueStart..<member.end) }
            member.start = output.count
            output.appendQuoted(name)
            output.append(":")
            member.valueStart = output.count
            value.withUnsafeBytes { output.buffer.appendOrFail($0) }
            member.end = output.count
            members.append(member)
        }
    }
}
