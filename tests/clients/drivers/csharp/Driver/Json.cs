using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using Google.Protobuf;

/// <summary>An action's fields. Those that are taken are left out of <see cref="As"/>.</summary>
internal sealed class Fields(JsonObject members)
{
    private static readonly JsonSerializerOptions Reading =
        new() { NumberHandling = JsonNumberHandling.AllowReadingFromString };

    public bool Has(string name) => members.ContainsKey(name);

    public T? Take<T>(string name)
    {
        JsonNode? value = members[name];
        members.Remove(name);
        return value is null ? default : value.Deserialize<T>(Reading);
    }

    public string Text(string name) => Take<string>(name) ?? "";

    public string? FileText(string name) => Take<string>(name) is string path ? File.ReadAllText(path) : null;

    public T As<T>() where T : IMessage, new() => JsonParser.Default.Parse<T>(members.ToJsonString());
}

/// <summary>Writes messages in protobuf JSON.</summary>
internal sealed class MessageConverter : JsonConverter<IMessage>
{
    public static readonly JsonSerializerOptions Options = new() { Converters = { new MessageConverter() } };

    public override bool CanConvert(Type type) => type.IsAssignableTo(typeof(IMessage));

    public override IMessage Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) =>
        throw new NotSupportedException();

    public override void Write(Utf8JsonWriter writer, IMessage value, JsonSerializerOptions options) =>
        writer.WriteRawValue(JsonFormatter.Default.Format(value));
}
