import Foundation

/// What all the encoders of one encode share.
final class EncodingState {
    let rules: EncodingRules
    /// Whether the JSON is on its way to a query or a form.
    let isForForm: Bool
    let usesSnakeCase: Bool
    let hasCustomKeys: Bool
    private let hasDateRule: Bool
    /// The first misuse of a container, saved because the method could not throw. Foundation traps in these cases.
    var failure: EncodingError?
    var isOnDeepStack = false
    @exclusivity(unchecked) private var plans = TypeTable<EncodingPlan>()
    @exclusivity(unchecked) var containers = KeyedContainers()
    private var snakeCaseKeys: [String: String] = [:]

    init(rules: EncodingRules, isForForm: Bool) {
        self.rules = rules
        self.isForForm = isForForm
        hasDateRule = rules.date != nil
        usesSnakeCase = if case .convertToSnakeCase = rules.keys { true } else { false }
        hasCustomKeys = if case .custom = rules.keys { true } else { false }
    }

    func encode(_ model: some Encodable) throws -> Data {
        let root = ModelEncoder(state: self, depth: 0)
        defer { root.close() }
        try root.write(model)
        if let failure { throw failure }
        guard root.value.kind != .blank else { throw EncodingError.invalid(model, "it encodes nothing", at: []) }
        root.close()
        root.value.join()
        guard !root.value.output.buffer.hasFailed else {
            throw EncodingError.invalid(model, "it does not fit in memory", at: [])
        }
        // glibc would map fresh pages for each later body that grows past the size that was last freed.
        return root.value.output.buffer.take(shrinking: false)
    }

    /// How a type is written. Finding that out takes casts, so it is done once for each type.
    @inline(never)
    func plan(for type: Any.Type) -> EncodingPlan {
        plans.value(for: type) { EncodingPlan(for: type, hasDateRule: hasDateRule) }
    }

    @inline(never)
    func snakeCased(_ key: String) -> String {
        if let known = snakeCaseKeys[key] { return known }
        let converted: String = SnakeCase.encode(key)
        snakeCaseKeys[key] = converted
        return converted
    }
}
