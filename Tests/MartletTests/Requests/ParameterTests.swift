import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct ParameterTests {
    func query(_ parameters: [String: Any?], _ options: Request.Option...) async throws -> String? {
        try await sent { $0.GET(parameters: parameters, options: options) }.url.query(percentEncoded: true)
    }

    @Test func placementFollowsTheVerb() async throws {
        let (stub, service) = stubbed()
        let json: [Request.Option] = [.ParameterEncoding(.JSON)]
        for task in [service.GET(parameters: ["a": 1], options: json), service.HEAD(parameters: ["a": 1])] {
            _ = try await task.value
        }
        #expect(stub.requests.allSatisfy { $0.url.query == "a=1" && $0.body == nil && $0.headers.isEmpty })
        for method in [Request.Method.POST, .PUT, .PATCH, .OPTIONS, Request.Method("PROPFIND")] {
            let form = try await sent { $0.request(method, parameters: ["a": "b c"], options: [.Query(["q": 2])]) }
            #expect(form.method == method && form.bodyText == "a=b%20c" && form.url.query == "q=2")
            #expect(form.headers["content-type"] == Request.ContentType.formEncoded)
        }
        let post = try await sent { $0.POST(parameters: ["b": nil, "a": [true, 1], "c": NSNull()], options: json) }
        #expect(post.bodyText == #"{"a":[true,1],"b":null,"c":null}"#)
        #expect(post.headers["content-type"] == "application/json")
    }

    @Test func aDeleteHasABodyOnlyIfItsOwnOptionsSaySo() async throws {
        let json = Request.Option.ParameterEncoding(.JSON)
        for defaults in [[], [json]] {
            let request = try await sent(defaults: defaults) { $0.DELETE(parameters: ["label": "x"]) }
            #expect(request.url.query == "label=x")
            #expect(request.body == nil)
        }
        for (option, body) in [(json, #"{"label":"x"}"#), (.ParameterEncoding(.Percent), "label=x")] {
            let request = try await sent { $0.DELETE(parameters: ["label": "x"], options: [option]) }
            #expect(request.url.query == nil)
            #expect(request.bodyText == body)
        }
        let both = try await sent { $0.DELETE(parameters: Brewer(name: "a"), options: [.BodyText("why")]) }
        #expect(both.url.query == "name=a")
        #expect(both.bodyText == "why")
    }

    @Test(arguments: [["ids": []], ["ids": [:]], ["all": 1, "where": ["ids": [nil]]]] as [JSON])
    func aDeleteNeverLosesAnEmptyFilter(filter: JSON) async {
        let (stub, service) = stubbed()
        for options in [[], [Request.Option.ParameterEncoding(.Percent)]] {
            await expectFailure(.invalidRequest, "ids") {
                try await service.DELETE(parameters: filter, options: options).value
            }
        }
        await expectFailure(.invalidRequest, "ids") { try await service.DELETE(options: [.Query(filter)]).value }
        #expect(stub.requests.isEmpty)
    }

    @Test func onlyUnreservedBytesStayAndKeysAreSorted() async throws {
        #expect(
            try await query(["state": "new york", "q": "C++ & Go", "é=": "-._~/?*"])
                == "q=C%2B%2B%20%26%20Go&state=new%20york&%C3%A9%3D=-._~%2F%3F%2A")
    }

    @Test func everyASCIIByteIsEscapedOrUnreserved() async throws {
        let text = String(decoding: 0..<128, as: UTF8.self)
        let unreserved = CharacterSet.alphanumerics.union(CharacterSet(charactersIn: "-._~"))
        #expect(try await query(["v": text]) == "v=" + text.addingPercentEncoding(withAllowedCharacters: unreserved)!)
    }

    @Test func manyKeysAreSortedToo() async throws {
        let keys = (0..<1000).map { "\(["", "k", "a-long-shared-prefix"][$0 % 3])\($0 * 7919)" }
        let parameters = Dictionary(uniqueKeysWithValues: keys.map { ($0, 1) })
        let request = try await sent { $0.POST(options: [.BodyJSON(parameters)]) }
        #expect(request.bodyText == "{" + keys.sorted().map { "\"\($0)\":1" }.joined(separator: ",") + "}")
    }

    @Test func scalars() async throws {
        enum Colour: String { case red }
        let id = UUID()
        let cases: [(Any, String)] = [
            (true, "true"), (1, "1"), (0.1, "0.1"), (2.0, "2"), (Float(0.1), "0.1"), (Int64.max, "9223372036854775807"),
            (UInt64.max, "18446744073709551615"),
            (Decimal(string: "0.12345678901234567891")!, "0.12345678901234567891"),
            (id, id.uuidString), (URL(string: "https://a.test/b")!, "https://a.test/b"), ("ab".prefix(1), "a"),
            (Date(timeIntervalSince1970: 1_709_287_200), "2024-03-01T10:00:00Z"), (Int??.some(3) as Any, "3"),
            (NSNumber(value: 1), "1"), (NSNumber(value: true), "true"), (NSNumber(value: 0.5), "0.5"),
            (NSString("s"), "s"), (Colour.red, "red"), (JSON("j"), "j"),
        ]
        for (value, text) in cases {
            #expect(try await sent { $0.GET(parameters: ["v": value]) }.query["v"] == text)
        }
        #expect(try await query(["a": nil, "b": NSNull(), "c": Int?.none as Any, "d": []]) == nil)
        let mixed = try await sent { $0.GET(parameters: ["id": 9_007_199_254_740_993, "x": 0.5]) }
        #expect(mixed.url.query == "id=9007199254740993&x=0.5")
    }

    @Test func arraysAndNesting() async throws {
        #expect(try await query(["t": ["a", "b"]]) == "t=a&t=b")
        #expect(try await query(["t": ["a", "b"]], .ArrayEncoding(.Brackets)) == "t%5B%5D=a&t%5B%5D=b")
        #expect(try await query(["t": ["a", "b"]], .ArrayEncoding(.Indices)) == "t%5B0%5D=a&t%5B1%5D=b")
        #expect(try await query(["t": ["a,", "b"]], .ArrayEncoding(.Commas)) == "t=a%2C,b")
        #expect(try await query(["f": ["b": 2, "a": 1]]) == "f%5Ba%5D=1&f%5Bb%5D=2")
        #expect(try await query(["p": [["id": 1], ["id": 2]]]) == "p%5B0%5D%5Bid%5D=1&p%5B1%5D%5Bid%5D=2")
    }

    @Test func models() async throws {
        struct Search: Encodable {
            var tags = ["x", "y"]
            var open = true
            var page: Int?
        }
        #expect(try await sent { $0.GET(parameters: Search()) }.url.query == "open=true&tags=x&tags=y")
        #expect(try await sent { $0.POST(options: [.Query(Search())]) }.url.query == "open=true&tags=x&tags=y")
        let nested = try await sent { $0.POST(options: [.BodyJSON(["n": 1, "b": [Brewer(name: "a")]])]) }
        #expect(nested.bodyText == #"{"b":[{"name":"a"}],"n":1}"#)
        #expect(try await sent { $0.POST(options: [.BodyJSON(JSON("text"))]) }.bodyText == "\"text\"")
    }

    @Test func literalsKeepTheirTypesAndTakeOptionals() async throws {
        let (absent, present): (String?, Int?) = (nil, 2)
        let options: [(Request.Option, String)] = [
            (.BodyJSON(["a": absent, "b": present, "c": true]), #"{"a":null,"b":2,"c":true}"#),
            (.BodyJSON(["id": 9_007_199_254_740_993, "x": 0.5]), #"{"id":9007199254740993,"x":0.5}"#),
            (.BodyJSON(["a": nil]), #"{"a":null}"#), (.BodyJSON([:]), "{}"), (.BodyJSON([]), "[]"),
            (.BodyJSON([1, "a", ["b": 2]]), #"[1,"a",{"b":2}]"#),
        ]
        for (option, text) in options { #expect(try await sent { $0.POST(options: [option]) }.bodyText == text) }
        #expect(
            try await sent { $0.GET(parameters: ["a": absent, "b": present, "c": true]) }.url.query == "b=2&c=true")
    }

    @Test func whatCannotBeEncodedIsNamed() async {
        struct Opaque {}
        struct Reading: Encodable { let level = Double.infinity }
        await expectFailure(.invalidRequest, "a.b[1]") { try await query(["a": ["b": [1, Opaque()] as [Any]]]) }
        await expectFailure(.invalidRequest, "ratio") {
            try await sent { $0.POST(options: [.BodyJSON(["ratio": Double.nan])]) }
        }
        await expectFailure(.invalidRequest, "r.level") { try await query(["r": Reading()]) }
        await expectFailure(.invalidRequest, "named values") { try await sent { $0.GET(parameters: [1, 2]) } }
        await expectFailure(.invalidRequest, ".Body") { try await sent { $0.POST(options: [.BodyJSON(Data())]) } }
        await expectFailure(.invalidRequest, ".Query") {
            try await sent { $0.POST(parameters: ["a": 1], options: [.Body(Data())]) }
        }
    }

    @Test func depthIsLimitedAndCostsNoStack() async throws {
        let service = stubbed().1
        func post(depth: Int) async throws -> Response {
            try await onSmallStack {
                service.POST(parameters: (1..<depth).reduce(["k": 1] as [String: Any]) { inner, _ in ["k": inner] })
            }.value
        }
        #expect(try await post(depth: 512).statusCode == 200)
        await expectFailure(.tooLarge, "512") { try await post(depth: 513) }
    }

    @Test func theRequestWinsOverDefaults() async throws {
        let defaults: [Request.Option] = [.Header("X-A", "old"), .Query(["a": 0, "b": 0, "c": 0, "d": 0, "e": 0])]
        let request = try await sent(defaults: defaults) {
            $0.GET("/?a=1", parameters: ["b": 1], options: [.Header("x-a", "new"), .Query(["c": 1, "d": nil])])
        }
        #expect(request.url.query == "a=1&b=1&c=1&e=0")
        #expect(request.headers.values(for: "X-A") == ["new"])
    }

    @Test func bracketedNamesDisplaceOnlyThemselves() async throws {
        let request = try await sent("https://h.test?f[a]=1&t[]=0&g[x]=0", defaults: [.Query(["page[size]": 50])]) {
            $0.GET("/?page[number]=2", parameters: ["f[b]": 2, "t": [1], "g": ["y": 1]])
        }
        #expect(
            request.query == ["f[a]": "1", "f[b]": "2", "t": "1", "g[y]": "1", "page[size]": "50", "page[number]": "2"])
    }

    @Test func aGivenContentTypeWinsInAnyOrder() async throws {
        let options: [Request.Option] = [.Header("content-type", "a/b"), .BodyJSON([1])]
        #expect(try await sent { $0.PUT(options: options) }.headers.values(for: "Content-Type") == ["a/b"])
        #expect(try await sent { $0.PUT(options: options.reversed()) }.headers.values(for: "Content-Type") == ["a/b"])
        #expect(
            try await sent { $0.PUT(options: [.Body(Data([1]))]) }.headers["Content-Type"] == "application/octet-stream"
        )
        #expect(try await sent { $0.POST() }.headers.isEmpty)
    }

    @Test func headersAreTrimmedOrRefused() async throws {
        #expect(try await sent { $0.GET(options: [.Header("A", "Bearer abc\n")]) }.headers["a"] == "Bearer abc")
        let bad = [
            ("A", "hunter2\r\nB: c"), ("A", "hunter2\nx"), ("A", "hunter2\0"), ("A: hunter2", "x"), ("", "x"),
            ("Content-Length", "5"), ("Transfer-Encoding", "chunked"),
        ]
        for (name, value) in bad {
            let error = await expectFailure(.invalidRequest, "header") {
                try await sent { $0.GET(options: [.Header(name, value)]) }
            }
            #expect(error?.description.contains("hunter2") == false)
        }
        await expectFailure(.invalidRequest, "method") { try await sent { $0.request(Request.Method("GET /")) } }
    }

    @Test func limitsMustMakeSense() async throws {
        for option in [Request.Option.Timeout(.zero), .IdleTimeout(.seconds(-1)), .MaxResponseSize(-1)] {
            await expectFailure(.invalidRequest) { try await sent { $0.GET(options: [option]) } }
        }
        let huge: [Request.Option] = [.Timeout(.seconds(Int64.max)), .IdleTimeout(.seconds(Int64.max))]
        #expect(try await sent { $0.GET(options: huge) }.deadline != nil)
    }
}
