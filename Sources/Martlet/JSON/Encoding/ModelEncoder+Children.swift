// A child is encoded by an encoder of its own, and its text is added only once it is whole. So an encode that throws
// leaves nothing behind.
extension ModelEncoder {
    /// An encoder for a member, or with no key for the next element.
    @inline(never)
    private func makeChild(key: consuming (any CodingKey)?, staysOpen: Bool = false) -> ModelEncoder {
        let child: ModelEncoder =
            spare.taken() ?? ModelEncoder(state: state, depth: depth + 1, value: staysOpen ? .small() : EncodedValue())
        child.parent = self
        child.key = key
        child.index = value.elementCount
        return child
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func addElement<Model: Encodable>(_ model: Model, by plan: EncodingPlan) throws {
        if let plain = plainForm(of: plan) {
            let (count, end) = (value.elementCount, value.output.count)
            value.beginElement()
            if value.output.append(model, as: plain) { return }
            value.elementCount = count
            value.output.buffer.keepFirst(end)
        }
        try withChild(key: nil, model: model, by: plan) { child in
            value.beginElement()
            child.value.append(to: &value.output)
        }
    }

    /// With `converting`, the name is one that the snake-case strategy applies to.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func addMember<Model: Encodable>(
        _ name: String, converting: Bool = true, key: some CodingKey, model: Model, by plan: EncodingPlan
    ) throws {
        if let plain = plainForm(of: plan) {
            let start = value.output.count
            appendKey(name, converting: converting)
            let valueStart = value.output.count
            if value.output.append(model, as: plain) { return value.endMember(from: start, valueStart: valueStart) }
            value.output.buffer.keepFirst(start)
        }
        try withChild(key: key, model: model, by: plan) { addMember(name, converting: converting, child: $0) }
    }

    @inline(__always)
    private func plainForm(of plan: EncodingPlan) -> EncodingPlan.Plain? {
        if case .plain(let plain) = plan, depth + 1 < JSON.maxDepth { plain } else { nil }
    }

    @inline(__always)
    private func withChild<Model: Encodable>(
        key: consuming (any CodingKey)?, model: Model, by plan: EncodingPlan, add: (ModelEncoder) -> Void
    ) throws {
        var child: ModelEncoder = makeChild(key: key)
        do { try child.write(model, by: plan) } catch {
            child.close()
            throw error
        }
        child.close()
        add(child)
        // A model may have kept a container.
        if isKnownUniquelyReferenced(&child) { keepAsSpare(child) }
    }

    /// An element that stays open until this value closes.
    func openElement() -> ModelEncoder {
        let child: ModelEncoder = makeChild(key: nil, staysOpen: true)
        value.beginElement()
        addGap(for: child)
        return child
    }

    /// A member that stays open until this value closes.
    func openMember(_ name: String, key: any CodingKey) -> ModelEncoder {
        let child: ModelEncoder = makeChild(key: key, staysOpen: true)
        let start = value.output.count
        appendKey(name, converting: true)
        value.endMember(from: start, valueStart: value.output.count, gap: isClosed ? -1 : value.gaps.count)
        addGap(for: child)
        return child
    }

    /// As `openMember`, but it goes on with what has been encoded under this name.
    func reopenMember(_ name: String, key: any CodingKey) -> ModelEncoder {
        guard !isClosed, let earlier = latestMember(named: state.usesSnakeCase ? state.snakeCased(name) : name) else {
            return openMember(name, key: key)
        }
        if earlier.gap >= 0 { return value.gaps[earlier.gap].child }
        let child: ModelEncoder = openMember(name, key: key)
        child.setText { $0.append(earlier.valueStart..<earlier.end, of: value.output) }
        return child
    }

    /// Joins the children that are still open, and theirs.
    @inline(__always)
    func close() {
        if !value.gaps.isEmpty { closeDescendants() }
        isClosed = true
    }

    // MARK: Members

    // The commonest members cannot fail, so they need no coding path and no encoder.

    @inline(never)
    func addMember(_ name: String, string: String) { addMember(name) { $0.appendQuoted(string) } }

    @inline(never)
    func addMember(_ name: String, integer: Int64) { addMember(name) { $0.appendNumber(integer) } }

    @inline(never)
    func addMember(_ name: String, finite number: Double) { addMember(name) { $0.appendNumber(real: number) } }

    @inline(never)
    func addMember(_ name: String, literal: String) { addMember(name) { $0.appendPlain(literal) } }

    @inline(never)
    private func addMember(_ name: String, converting: Bool, child: ModelEncoder) {
        addMember(name, converting: converting) { child.value.append(to: &$0) }
    }

    @inline(__always)
    func addMember(_ name: String, converting: Bool = true, write: (inout JSONOutput) -> Void) {
        let start = value.output.count
        appendKey(name, converting: converting)
        let valueStart = value.output.count
        write(&value.output)
        value.endMember(from: start, valueStart: valueStart)
    }

    @inline(never)
    private func appendKey(_ name: String, converting: Bool) {
        if !converting || !state.usesSnakeCase {
            if !JSONText.reading(name, { value.output.appendQuoted($0) }) { value.hasComplexKeys = true }
        } else if !JSONText.reading(name, { value.output.appendQuoted(snakeCasing: $0) }) {
            return appendKey(state.snakeCased(name), converting: false)
        }
        value.output.append(":")
    }

    private func latestMember(named name: String) -> EncodedValue.Member? {
        guard value.members.count > 0 else { return nil }
        var (places, count) = placesByName.taken() ?? ([:], 0)
        for place in count..<value.members.count { places[value.name(of: value.members[place])] = place }
        count = value.members.count
        placesByName = (places, count)
        return places[name].map { value.members[$0] }
    }

    // MARK: Open children

    /// A child holds its parent, so a parent that will not close again must not hold the child.
    private func addGap(for child: ModelEncoder) {
        if isClosed { child.isClosed = true } else { value.gaps.append((value.output.count, child)) }
    }

    /// A work list, because recursion could overflow a small stack.
    @inline(never)
    private func closeDescendants() {
        var open: [ModelEncoder] = value.gaps.map(\.child)
        var next = 0
        while next < open.count {
            for gap in open[next].value.gaps { open.append(gap.child) }
            next += 1
        }
        while let child = open.popLast() {
            child.isClosed = true
            child.value.join()
        }
        value.join()
    }

    @inline(never)
    private func keepAsSpare(_ child: consuming ModelEncoder) {
        child.value.reset()
        child.parent = nil
        if child.placesByName != nil { child.placesByName = nil }
        child.isClosed = false
        spare = child
    }
}
