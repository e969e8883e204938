/// A `Content-Range` whose total is known.
struct ContentRange {
    let bytes: Range<Int64>
    let total: Int64

    var isWhole: Bool { bytes == 0..<total }

    init?(_ response: Response) {
        guard let (unit, rest) = response.headers["Content-Range"]?.cut(at: " "), unit.equalsIgnoringCase("bytes"),
            let (span, size) = rest?.trimmed.cut(at: "/"), let total = size?.wholeNumber,
            let first = span.cut(at: "-").head.wholeNumber, let last = span.cut(at: "-").tail?.wholeNumber,
            first <= last, last < total
        else { return nil }
        bytes = first..<last + 1
        self.total = total
    }
}
