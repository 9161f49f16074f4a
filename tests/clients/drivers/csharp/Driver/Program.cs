// Does what the suite asks, with the C# client. ../../README.md has the protocol.

using System.Text.Json;
using System.Text.Json.Nodes;
using Physd;

var driver = new Driver();
using var input = new StreamReader(Console.OpenStandardInput());
while (input.ReadLine() is string line)
{
    JsonNode request = JsonNode.Parse(line)!;
    object answer;
    try
    {
        answer = new { result = await driver.DoAsync((string)request[0]!, new Fields(request[1]!.AsObject())) };
    }
    catch (PhysdException error)
    {
        answer = new
        {
            code = (int)error.Code,
            message = error.Message,
            reason = error.Reason,
            field = error.Field,
            metadata = error.Metadata
        };
    }
    catch (OperationCanceledException error)
    {
        answer = new { code = (int)StatusCode.Cancelled, message = error.Message, reason = "CANCELLED" };
    }
    Console.WriteLine(JsonSerializer.Serialize(answer, MessageConverter.Options));
}
