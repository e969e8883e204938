import Martlet

func readmeSample() {
    struct Brewer: Decodable { let name: String }

    let service = WebService(baseURLString: "https://brew.example/api/v2")

    service.GET("/brewers", parameters: ["state": "New York"])
        .responseJSON { json in print(json[0]["name"].string ?? "none") }
        .responseJSON { (brewers: [Brewer]) in print(brewers.count) }
        .responseError { error in print(error) }
}
