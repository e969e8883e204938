/// The commonest types have their own overloads, for speed. The generic method handles the rest.
struct UnkeyedWriter: UnkeyedEncodingContainer {
    let array: ModelEncoder

    var codingPath: [any CodingKey] { array.codingPath }
    var count: Int { array.value.elementCount }

    func encodeNil() { addScalar { $0.appendPlain("null") } }
    func encode(_ value: String) { addScalar { $0.appendQuoted(value) } }
    func encode(_ value: Int) { addScalar { $0.appendNumber(Int64(value)) } }

    func encode(_ value: Double) throws {
        if value.isFinite {
            addScalar { $0.appendNumber(real: value) }
        } else {
            try array.addElement(value, by: .model)
        }
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: Int128) { addScalar { $0.appendPlain(String(value)) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: UInt128) { addScalar { $0.appendPlain(String(value)) } }

    func encode<Model: Encodable>(_ value: Model) throws {
        try array.addElement(value, by: array.state.plan(for: Model.self))
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) -> KeyedEncodingContainer<Nested> {
        array.openElement().container(keyedBy: type)
    }

    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { array.openElement().unkeyedContainer() }
    func superEncoder() -> any Encoder { array.openElement() }

    @inline(__always)
    private func addScalar(_ write: (inout JSONOutput) -> Void) {
        array.value.beginElement()
        write(&array.value.output)
    }
}
