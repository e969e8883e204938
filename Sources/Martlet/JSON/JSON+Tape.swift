import Foundation

extension JSON {
    /// A container of up to this many tokens is read from the tape on demand. The limit keeps each lookup cheap.
    private static let maxTokensOnTape: UInt32 = 192

    /// Parses a document in UTF-8.
    static func parse(_ data: Data, coding: JSONCoding? = nil) throws -> JSON {
        JSON(try JSONScanner.scan(data, coding: coding), at: 0, isDetached: false)
    }

    /// The same value, with no tie to the document that it was parsed from.
    ///
    /// A small array or object is read from its document's text when you ask, and so keeps all of that in memory. Use
    /// this on a part that you keep for long. Strings, numbers and the values inside a model have no such tie.
    public func detached() -> JSON {
        guard isContainer, let text = try? JSONWriter.write(self, pretty: false, strict: true) else { return self }
        return (try? JSON(JSONScanner.scan(text, coding: coding), at: 0, isDetached: true)) ?? self
    }

    /// A container that is being built.
    private struct ContainerBuilder {
        var children: JSONTape.Children
        /// Nil for an array.
        var members: [JSONObject.Member]?
        var elements: [JSON] = []
        /// The token of the child that is being built.
        var child = 0

        init(_ tape: JSONTape, at index: Int) {
            children = tape.children(of: index)
            let token = tape.tokens[index]
            if token.kind.isObject { members = [] } else { elements.reserveCapacity(token.childCount) }
            members?.reserveCapacity(token.childCount)
        }

        mutating func add(_ value: JSON) {
            guard members != nil else { return elements.append(value) }
            members?.append((children.tape.string(at: child - 1), value))
        }

        var json: JSON {
            var json: JSON = members.map { JSON(members: $0) } ?? JSON(elements)
            json.coding = children.tape.coding
            return json
        }
    }

    /// Builds a value with no recursion. Unless it is detached, small containers are left on the tape.
    init(_ tape: JSONTape, at root: Int, isDetached: Bool) {
        func isBuilt(_ index: Int) -> Bool {
            let token = tape.tokens[index]
            guard token.kind.isContainer else { return false }
            return isDetached || token.length > Self.maxTokensOnTape
        }
        self.init(tape, at: root)
        guard isBuilt(root) else { return }
        var outer: [ContainerBuilder] = []
        var open = ContainerBuilder(tape, at: root)
        while true {
            if let child = open.children.next() {
                open.child = child
                if isBuilt(child) {
                    outer.append(open)
                    open = ContainerBuilder(tape, at: child)
                } else {
                    open.add(JSON(tape, at: child))
                }
                continue
            }
            let finished = open.json
            guard let parent = outer.popLast() else {
                self = finished
                return
            }
            open = parent
            open.add(finished)
        }
    }

    /// Makes a scalar, or a container that is read from the tape on demand.
    @inline(never)
    init(_ tape: JSONTape, at index: Int) {
        switch tape.tokens[index].kind {
        case .null: self.init(storage: .null)
        case .true: self.init(true)
        case .false: self.init(false)
        case .integer, .real: self.init(storage: .number(tape.string(at: index)))
        case .ascii, .unicode, .escaped: self.init(tape.string(at: index))
        case .array, .object, .complexKeyObject: self.init(representation: .tape(tape, index))
        }
        coding = tape.coding
    }

    /// One level of a container on the tape.
    @inline(never)
    static func storage(on tape: JSONTape, at index: Int) -> Storage {
        let children = tape.children(of: index)
        guard tape.tokens[index].kind.isObject else { return .array(children.map { JSON(tape, at: $0) }) }
        return .object(JSONObject(children.map { (tape.string(at: $0 - 1), JSON(tape, at: $0)) }))
    }
}
