extension JSON {
    /// How far past its end an array can be set. An index from a server must not be able to take all memory.
    private static let maxGap = 1 << 20

    /// The member with this key, or `null`. Setting one on any other kind of value makes it an object.
    public subscript(key: String) -> JSON {
        get {
            if case .tape(let tape, let index) = representation, tape.tokens[index].kind == .object {
                return tape.lastMember(key, of: index).map { JSON(tape, at: $0) } ?? .null
            }
            guard case .object(let object) = storage else { return .null }
            return object[key] ?? .null
        }
        _modify {
            var object: JSONObject = if case .object(let object) = storage { object } else { JSONObject([]) }
            // Release this reference, so that the object is uniquely owned and a nested change copies nothing.
            storage = .null
            let position: Int = object.position(adding: key)
            defer { storage = .object(object) }
            yield &object[position: position]
        }
    }

    /// The element at this index, or `null`. Setting one on any other kind of value makes it an array.
    ///
    /// Setting one past the end fills the gap with `null`. A negative index, or a gap of over a million, sets nothing.
    public subscript(index: Int) -> JSON {
        get {
            if case .tape(let tape, let token) = representation {
                guard tape.tokens[token].kind == .array, index >= 0 else { return .null }
                var children = tape.children(of: token)
                for _ in 0..<Swift.min(index, tape.tokens[token].childCount) { _ = children.next() }
                return children.next().map { JSON(tape, at: $0) } ?? .null
            }
            guard let array, array.indices.contains(index) else { return .null }
            return array[index]
        }
        _modify {
            var elements: [JSON] = array ?? []
            if index < 0 || index - elements.count > Self.maxGap {
                var ignored: JSON = .null
                yield &ignored
            } else {
                storage = .null
                elements += repeatElement(.null, count: Swift.max(index + 1 - elements.count, 0))
                defer { storage = .array(elements) }
                yield &elements[index]
            }
        }
    }
}

extension JSON: Sequence {
    /// Goes through an array's elements, or the values of an object's ``members``, in order. Any other value has none.
    public func makeIterator() -> IndexingIterator<[JSON]> {
        switch storage {
        case .array(let elements): elements.makeIterator()
        case .object(let object): object.members.map(\.value).makeIterator()
        default: [].makeIterator()
        }
    }
}
