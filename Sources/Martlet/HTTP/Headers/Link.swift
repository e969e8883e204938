extension Request.Headers {
    /// The target of the first `Link` with this relation (RFC 8288), as it was written.
    public func link(_ relation: String) -> String? {
        for field in references(for: "Link") {
            var rest = ArraySlice<UInt8>(field.utf8)
            while let open = rest.firstIndex(of: UInt8(ascii: "<")),
                let close = rest[open...].firstIndex(of: UInt8(ascii: ">"))
            {
                var quotes = QuoteTracker()
                let tail: ArraySlice<UInt8> = rest[(close + 1)...].prefix {
                    quotes.isInQuotes(after: $0) || $0 != UInt8(ascii: ",")
                }
                let parameters: [String: String] = String(utf8: tail).fieldParameters()
                let relations: [Substring] = parameters["rel"]?.lowercased().split(whereSeparator: \.isWhitespace) ?? []
                // With an anchor, the link is about some other resource.
                if relations.contains(relation.lowercased()[...]), parameters["anchor", default: ""].isEmpty {
                    return String(utf8: rest[(open + 1)..<close])
                }
                rest = rest[tail.endIndex...]
            }
        }
        return nil
    }
}
