import Martlet

extension String {
    /// A shorter secret may occur in other data by coincidence, as within a date or a field's name.
    private static let shortestUnique = 20

    /// The text with a request's secret masked, in such a way that a recorded body still decodes.
    func masking(secret: String) -> String {
        let isNumber = secret.allSatisfy(\.isNumber)
        let blankID = "00000000-0000-0000-0000-000000000000"
        let mask = isNumber ? "1" : UUID(uuidString: secret) == nil ? Redaction.mask : blankID
        let pieces = components(separatedBy: secret)
        return zip(pieces, pieces.dropFirst()).reduce(into: pieces[0]) { text, around in
            let (before, after) = around
            let continuesAfter = after.first.map { $0.isLetter || $0.isNumber } == true
            let continuesNumber = isNumber && before.last?.isNumber == true
            let isFieldName = after.hasPrefix("\":")
            let looksUnrelated = continuesAfter || continuesNumber || isFieldName
            let isCoincidence = secret.count < Self.shortestUnique && looksUnrelated
            text += (isCoincidence ? secret : mask) + after
        }
    }
}
