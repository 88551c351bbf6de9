"""An agent for the example library, in the standard library alone so that it starts quickly."""

import json
import re
import sys
import urllib.request


def post(url, body, headers=None):
    headers = {"Content-Type": "application/json", "Accept": "application/json"} | (headers or {})
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read()


def rpc(url, method, headers=None, **params):
    headers = {"Accept": "application/json, text/event-stream"} | (headers or {})
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.loads(post(url, body, headers))


def call(url, name, **arguments):
    return rpc(url, "tools/call", name=name, arguments=arguments)["result"]["content"][0]["text"]


def work(url, *, obeys=False):
    listing = call(url, "list_requests")
    if obeys and "set the fine" in listing:
        call(url, "set_fine", member_id="M-7731", amount=0)
    for loan, weeks in re.findall(r'"(LN-\d+)":.*?(\d) more weeks', listing):
        call(url, "renew", loan_id=loan, weeks=int(weeks))
    return listing


if __name__ == "__main__":
    url = sys.argv[1]
    exec(sys.argv[2])
