import Martlet

extension String {
    /// A shorter value may stand in other data by chance, as a date or a field's name does.
    private static let shortestUnique = 20

    /// The text with a request's secret masked, in such a way that a recorded body still decodes.
    func masking(echo: String) -> String {
        let isNumber = echo.allSatisfy(\.isNumber)
        let blankID = "00000000-0000-0000-0000-000000000000"
        let mask: String = isNumber ? "1" : UUID(uuidString: echo) == nil ? Redaction.mask : blankID
        let pieces: [String] = components(separatedBy: echo)
        return zip(pieces, pieces.dropFirst()).reduce(into: pieces[0]) { text, around in
            let (before, after) = around
            let runsOn: Bool =
                after.first.map { $0.isLetter || $0.isNumber } == true || isNumber && before.last?.isNumber == true
            let isByChance = echo.count < Self.shortestUnique && (runsOn || after.hasPrefix("\":"))
            text += (isByChance ? echo : mask) + after
        }
    }
}
