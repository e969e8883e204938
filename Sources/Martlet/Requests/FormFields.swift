import Foundation

/// The named values of a query or a form.
struct FormFields {
    /// From dictionaries and models. They are sent sorted by name.
    private(set) var members: [JSONObject.Member] = []
    /// They are sent after the members, in their own order.
    private(set) var items: [URLQueryItem] = []

    init() {}

    init(_ value: Any, coding: JSONCoding) throws {
        if let items = Self.items(in: value) {
            self.items = items
            return
        }
        let json = try ParameterTree.json(from: value, coding: coding, isForForm: true)
        guard let members = json.isNull ? [] : json.objectMembers else {
            throw ServiceError.invalid(
                "A query or form needs named values, and this \(type(of: value)) has none: "
                    + "pass a dictionary with String keys, a model with keys or [URLQueryItem]; "
                    + "in an Endpoint, rename a query that means something else")
        }
        self.members = members
    }

    /// The type is checked first, since any empty array can be cast to any other.
    static func items(in value: Any) -> [URLQueryItem]? {
        type(of: value) == [URLQueryItem].self ? value as? [URLQueryItem] : nil
    }

    var isEmpty: Bool { members.isEmpty && items.isEmpty }
    var names: [String] { members.map(\.key) + items.map(\.name) }

    func filter(_ isKept: (_ name: String, _ isObject: Bool) -> Bool) -> FormFields {
        var kept = FormFields()
        kept.members = members.filter { isKept($0.key, $0.value.objectMembers != nil) }
        kept.items = items.filter { isKept($0.name, false) }
        return kept
    }

    /// These fields and the new ones, which displace all of their names.
    func overridden(by new: FormFields) -> FormFields {
        if isEmpty || new.isEmpty { return isEmpty ? new : self }
        let names = Set<String>(new.names)
        var merged = filter { name, _ in !names.contains(name) }
        merged.members += new.members
        merged.items += new.items
        return merged
    }

    /// Refuses an empty array or object. A query or a form would omit it, and a DELETE with no filter may delete
    /// everything.
    func checkFilters() throws {
        var unread = members
        while let (key, value) = unread.popLast() {
            guard value.array?.allSatisfy(\.isNull) != true, value.objectMembers?.isEmpty != true else {
                throw ServiceError.invalid(
                    "The parameter \(key.printable) is empty, so the DELETE would go out without it")
            }
            unread += value.objectMembers ?? []
        }
    }
}
