extension WebService.Environment {
    /// An environment that logs each exchange to standard error.
    public static func development(_ host: String, headers: [String: String] = [:]) -> WebService.Environment {
        custom(host, name: "development", headers: headers, logs: true)
    }

    /// An environment of your own, such as staging. `host` is a base URL.
    public static func custom(
        _ host: String, name: String = "custom", headers: [String: String] = [:], logs: Bool = false
    ) -> WebService.Environment {
        Self(host, name: name, headers: headers, middleware: logs ? [.log()] : [])
    }
}
