import Foundation

/// Turns whatever a caller passes as parameters into `JSON`, the one tree that queries, forms and bodies are written
/// from.
///
/// It does not recurse, so deep nesting cannot overflow the stack.
struct ParameterTree {
    private struct Container {
        /// Nil for an array.
        var keys: [String]?
        var values: [JSON] = []
        /// The children that are yet to be converted. Until then, `null` holds their places in `values`.
        var pending: [(index: Int, value: Any)] = []
        /// The index of the child that is being converted.
        var current = 0

        mutating func add(_ child: Any?) {
            guard let child else { return values.append(.null) }
            if let plain = ParameterTree.plain(child) { return values.append(plain) }
            pending.append((values.count, child))
            values.append(.null)
        }

        var json: JSON {
            guard let keys else { return JSON(values) }
            let order: [Int] = keys.indices.sorted { keys[$0] < keys[$1] }
            let members: [JSONObject.Member] = order.map { (keys[$0], values[$0]) }
            return JSON(storage: .object(JSONObject(members, needsIndex: false)))
        }
    }

    private let coding: JSONCoding
    private let isForForm: Bool
    private var open: [Container] = []

    static func json(from value: Any, coding: JSONCoding, isForForm: Bool = false) throws -> JSON {
        var tree = ParameterTree(coding: coding, isForForm: isForForm)
        var finished: JSON? = try tree.visit(value)
        while let top = tree.open.indices.last {
            if let finished { tree.open[top].values[tree.open[top].current] = finished }
            if let (index, child) = tree.open[top].pending.popLast() {
                tree.open[top].current = index
                finished = try tree.visit(child)
            } else {
                finished = tree.open.removeLast().json
            }
        }
        return finished ?? .null
    }

    /// The value as the text of a JSON body. Models go straight to the encoder, and need no tree.
    static func data(from value: Any, coding: JSONCoding) throws -> Data {
        let type = Swift.type(of: value)
        if type != JSON.self, type is any Encodable.Type, let model = value as? any Encodable {
            return try coding.encode(model)
        }
        // Swift passes an array of models as `[Any?]`.
        if type == [Any?].self, let elements = value as? [Any?], let first = elements.first as? any Encodable,
            let models = homogeneousModels(elements, as: first)
        {
            return try coding.encode(models)
        }
        return try json(from: value, coding: coding).data()
    }

    /// Nil unless every element has exactly the type of the first.
    private static func homogeneousModels<Model: Encodable>(_ elements: [Any?], as first: Model) -> (any Encodable)? {
        var models: [Model] = []
        models.reserveCapacity(elements.count)
        for element in elements {
            guard let element, type(of: element) == Model.self, let model = element as? Model else { return nil }
            models.append(model)
        }
        return models
    }

    private var path: [PathStep] {
        open.map { container in container.keys.map { .key($0[container.current]) } ?? .index(container.current) }
    }

    /// Converts the commonest values. The exact type is checked first, as `as?` alone can turn the number 1 into true.
    private static func plain(_ value: Any) -> JSON? {
        let type = Swift.type(of: value)
        if type == String.self, let text = value as? String { return JSON(text) }
        if type == Int.self, let number = value as? Int { return JSON(number) }
        if type == Bool.self, let flag = value as? Bool { return JSON(flag) }
        return Optional.none
    }

    /// Converts a leaf, or opens a container and returns nil.
    private mutating func visit(_ value: Any?) throws -> JSON? {
        guard let value else { return JSON.null }
        if let plain = Self.plain(value) { return plain }
        let type = Swift.type(of: value)
        if type == Double.self, let number = value as? Double { return try finite(JSON(number)) }
        if type == Float.self, let number = value as? Float { return try finite(JSON(floatText: number.description)) }
        if type == JSON.self, let json = value as? JSON { return try checked(json) }
        if type is any OptionalValue.Type { return try visit((value as? any OptionalValue)?.wrapped) }
        if type is NSNull.Type { return JSON.null }
        if type is NSNumber.Type, let number = value as? NSNumber { return try finite(Self.json(from: number)) }
        if let object = value as? [String: Any?] {
            var container = Container(keys: Array(object.keys))
            container.values.reserveCapacity(object.count)
            for child in object.values { container.add(child) }
            return try push(container)
        }
        if let array = value as? [Any?] {
            var container = Container()
            for child in array { container.add(child) }
            return try push(container)
        }
        if let decimal = value as? Decimal { return try finite(JSON(floatText: decimal.isNaN ? "nan" : "\(decimal)")) }
        if type == Date.self, let date = value as? Date, let key = PathStep.lastKey(of: path) {
            // The rules may choose a date's format by its key.
            return try parse(coding.encode([key: date], at: Array(path.dropLast()))).members.first?.value ?? JSON.null
        }
        if let model = value as? any Encodable {
            return try parse(coding.encode(model, at: path, isForForm: isForForm))
        }
        if let text = value as? any StringProtocol { return JSON(String(text)) }
        if let text = value as? String { return JSON(text) }
        if let named = value as? any RawRepresentable { return try visit(named.rawValue) }
        throw ServiceError.invalid(
            "Cannot encode the value at \(PathStep.text(path)): \(type) is not Encodable. "
                + "If it is, and its target's default isolation is the main actor, write nonisolated before it")
    }

    private mutating func push(_ container: Container) throws -> JSON? {
        guard open.count < JSON.maxDepth else {
            let key = PathStep.text(Array(path.prefix(1)))
            throw ServiceError(.tooLarge, "The parameters nest deeper than \(JSON.maxDepth) levels, under \(key)")
        }
        open.append(container)
        return Optional.none
    }

    private func parse(_ data: Data) throws -> JSON {
        do { return try JSON(data: data) } catch {
            throw ServiceError.invalid("Cannot encode the value at \(PathStep.text(path)): \(error)")
        }
    }

    /// A caller's own `JSON` may hold NaN or nest too deep.
    private func checked(_ json: JSON) throws -> JSON {
        do { _ = try json.data() } catch {
            throw open.isEmpty ? error : ServiceError.invalid("\(error), under \(PathStep.text(path))")
        }
        return json
    }

    private func finite(_ number: JSON) throws -> JSON {
        guard number.isNonFiniteNumber else { return number }
        throw ServiceError.invalid(
            "Cannot encode the value at \(PathStep.text(path)): \(number) is not a finite number")
    }

    private static func json(from number: NSNumber) -> JSON {
        if let decimal = number as? NSDecimalNumber { return JSON(floatText: decimal.stringValue) }
        // Foundation boxes a Bool in a class of its own.
        let isBool = number === NSNumber(value: number.boolValue) || "\(type(of: number))".hasSuffix("Boolean")
        if isBool { return JSON(number.boolValue) }
        let typeCode = Unicode.Scalar(UInt8(truncatingIfNeeded: number.objCType.pointee))
        switch typeCode {
        case "f": return JSON(floatText: number.floatValue.description)
        case "d": return JSON(number.doubleValue)
        default: return JSON(floatText: number.stringValue)
        }
    }
}
