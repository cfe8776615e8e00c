using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Vil3drel.Wire
{
    /// <summary>Writes JSON whatever the locale. JsonUtility has no dictionaries, and needs the engine.</summary>
    static class Json
    {
        // Python reads NaN and Infinity as written here, and then names the field that holds them.
        public static string Number(double value) => value.ToString("R", CultureInfo.InvariantCulture);

        public static string Numbers(float[] values) => List(values.Select(value => Number(value)));

        public static string Text(string value) => "\"" + string.Concat((value ?? "").Select(Escape)) + "\"";

        public static string Field(string name, string json) => Text(name) + ":" + json;

        public static string List(IEnumerable<string> items) => "[" + string.Join(",", items) + "]";

        public static string Map(params string[] fields) => "{" + string.Join(",", fields) + "}";

        static string Escape(char c) =>
            c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u" + ((int)c).ToString("x4") : c.ToString();
    }
}
