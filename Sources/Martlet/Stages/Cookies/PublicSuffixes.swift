#if os(Linux)
    internal import CCurlShim
#endif

/// The domains under which anybody can register a name, and for which no cookie may be set.
enum PublicSuffixes {
    /// Second-level labels that many countries sell domains under. They are the fallback if no Public Suffix List is
    /// available.
    private static let commonSecondLevelLabels: Set<String> = [
        "ac", "co", "com", "edu", "go", "gob", "gov", "ltd", "me", "mil", "ne", "net", "or", "org", "plc",
    ]

    #if os(Linux)
        /// The newer of the system's Public Suffix List and libpsl's own. It is only ever read.
        private static let list = Unchecked<UnsafeMutableRawPointer?>(
            value: martlet_load_psl() ? martlet_psl_latest(nil) : nil)
    #endif

    static func contains(_ domain: String) -> Bool {
        let labels = domain.pieces(separatedBy: ".").filter { !$0.isEmpty }
        guard labels.count >= 2 else { return true }
        #if os(Linux)
            if let list = list.value { return martlet_psl_is_public_suffix(list, labels.joined(separator: ".")) != 0 }
        #endif
        let endsInCountryCode = labels[1].utf8.count == 2
        return labels.count == 2 && endsInCountryCode && commonSecondLevelLabels.contains(labels[0])
    }
}
