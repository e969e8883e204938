import Foundation

/// Decodes one value of a document, with the results and the errors of Foundation's `JSONDecoder`.
///
/// A decoder's only state is a token index, so containers can be used in any order, and kept.
struct ModelDecoder: Decoder {
    let document: ModelDocument
    /// Negative for a value that is missing.
    let token: Int

    var codingPath: [any CodingKey] { document.codingPath(to: token) }
    var userInfo: [CodingUserInfoKey: Any] { document.rules.userInfo }

    @inline(__always)
    var kind: JSONTape.Kind { token < 0 ? .null : document.tape.tokens[token].kind }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        let object: ObjectReader = try object(keyedBy: type)
        return document.containers.readerMaker(keyedBy: type).container(for: object)
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer { try UnkeyedReader(self) }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    @inline(__always)
    func moved(to token: Int) -> ModelDecoder { ModelDecoder(document: document, token: token) }

    @inline(never)
    func object(keyedBy type: any CodingKey.Type) throws -> ObjectReader {
        try expectObject()
        document.paths.recordContainer(token, keyedBy: type)
        return ObjectReader(decoder: self, table: document.table(for: token))
    }

    @inline(__always)
    func expectArray() throws {
        guard kind == .array else { throw mismatch([Any].self) }
    }

    @inline(__always)
    func expectObject() throws {
        guard kind.isObject else { throw mismatch([String: Any].self) }
    }

    @inline(__always)
    func value<Model: Decodable>(_ type: Model.Type) throws -> Model { try value(type, by: document.plan(for: type)) }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func value<Model: Decodable>(_ type: Model.Type, by plan: DecodingPlan) throws -> Model {
        do {
            switch plan {
            // `type` may be a subclass of `Model`.
            case .model: return try type.init(from: self)
            case .collection(let collection): return try collection.read(from: self)
            default: return try leaf(by: plan)
            }
        } catch {
            recordMisfit(for: type)
            throw error
        }
    }

    func isKnownMisfit(for type: Any.Type) -> Bool {
        document.misfits?.contains(.init(token: token, type: ObjectIdentifier(type))) == true
    }

    @inline(never)
    private func recordMisfit(for type: Any.Type) {
        if kind.isContainer { document.misfits?.insert(.init(token: token, type: ObjectIdentifier(type))) }
    }

    /// Not inlined, so that the stack frames of a nested model stay small.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func leaf<Model: Decodable>(by plan: DecodingPlan) throws -> Model {
        switch plan {
        case .string: identityCast(try decode(String.self))
        case .int: identityCast(try decode(Int.self))
        case .double: identityCast(try decode(Double.self))
        case .date: identityCast(try date())
        case .data: identityCast(try data())
        case .url: identityCast(try url())
        case .decimal: identityCast(try decimal())
        case .json: identityCast(json)
        case .strings: identityCast(try array { try $0.decode(String.self) })
        case .ints: identityCast(try array { try $0.decode(Int.self) })
        case .doubles: identityCast(try array { try $0.decode(Double.self) })
        case .model, .collection: try Model(from: self)
        }
    }

    /// Detached, so that a long-lived model does not keep the whole document in memory.
    var json: JSON { token < 0 ? .null : JSON(document.tape, at: token, isDetached: true) }

    @inline(__always)
    func array<Element>(reading read: (ModelDecoder) throws -> Element) throws -> [Element] {
        try expectArray()
        var elements: [Element] = []
        elements.reserveCapacity(document.tape.tokens[token].childCount)
        for child in document.tape.children(of: token) { elements.append(try read(moved(to: child))) }
        return elements
    }

    @inline(never)
    func missing(_ key: any CodingKey) -> DecodingError {
        .keyNotFound(key, .init(codingPath: codingPath, debugDescription: "\(key.stringValue) is missing"))
    }

    /// The error for a value of the wrong kind.
    @inline(never)
    func mismatch(_ type: Any.Type, nullIsMissing: Bool = true) -> DecodingError {
        let found: String =
            switch kind {
            case .null: "null"
            case .true, .false: "a Bool"
            case .integer, .real: "a number"
            case .ascii, .unicode, .escaped: "a string"
            case .array: "an array"
            case .object, .complexKeyObject: "an object"
            }
        let wanted = type == [Any].self ? "an array" : type == [String: Any].self ? "an object" : "\(type)"
        let context = DecodingError.Context(
            codingPath: codingPath, debugDescription: "expected \(wanted), found \(found)")
        return kind == .null && nullIsMissing ? .valueNotFound(type, context) : .typeMismatch(type, context)
    }
}
