# brunt/rules/catalog.py explains the fields. `shared` only holds what several rules use.
shared:
  - &scripts [javascript, typescript, tsx]
  - &logic {kind: logic, severity: medium}
  - &undefined
    kind: null-access
    severity: medium
    whole_module: true
    title: "{message}"
    scenario: When this line runs, the name has no value and Python raises NameError.
    fix: Define or import the name first, or correct its spelling.
  - &format
    <<: *logic
    title: "{message}"
    scenario: Formatting fails every time that this line runs.
    fix: Give one value for each placeholder.
  - &misplaced
    <<: *logic
    severity: high
    whole_module: true
    title: "{message}"
    scenario: Python refuses to compile the module, so every import of it fails.
    fix: Move the statement to where it is allowed.
  - &blocking
    kind: concurrency
    severity: medium
    whole_module: true
    title: A blocking call runs in an async function
    scenario: The event loop stands still until the call returns, and every other task with it.
    fix: Await the asynchronous version, or run the call in a thread.
  - &dropped
    kind: concurrency
    severity: medium
    title: The result of an async call is dropped
    scenario: The code after it goes on before the work is done, and nobody sees the work fail.
    fix: Await the call.
  - &ignored
    kind: error-handling
    severity: medium
    title: An error is dropped
    scenario: When the call fails, the code goes on as if it had worked.
    fix: Handle the error, or hand it to the caller.

rules:
  ruff:invalid-syntax:
    <<: *misplaced
    title: "Syntax error: {message}"
    fix: Correct the syntax at or shortly after this line.
  ruff:F701: *misplaced
  ruff:F702: *misplaced
  ruff:F706: *misplaced
  ruff:PLE1142: *misplaced
  ruff:F821: *undefined
  ruff:F823: *undefined
  ruff:F507: *format
  ruff:F524: *format
  ruff:PLE1205: *format
  ruff:PLE1206: *format
  ruff:ASYNC210: *blocking
  ruff:ASYNC251: *blocking
  ruff:F631:
    <<: *logic
    title: An assertion tests a tuple
    scenario: A tuple that is not empty is true, so the assertion passes whatever it holds.
    fix: Remove the brackets around the condition and its message.
  ruff:F632:
    <<: *logic
    title: A literal is compared by identity
    scenario: An equal value that was built at run time is another object, so the test goes wrong.
    fix: Compare with == or !=.
  ruff:B006:
    <<: *logic
    title: A default argument is mutable
    scenario: All calls share the one default, so what one call adds to it the next call sees.
    fix: Default to None, and make the value inside the function.
  ruff:RUF024:
    <<: *logic
    title: Every key shares one mutable value
    scenario: Adding to the value of one key changes the values of all.
    fix: Build the dict with a comprehension.
  ruff:B012:
    <<: *ignored
    title: A jump out of `finally` swallows exceptions
    scenario: An exception from the try block vanishes, and the caller sees success.
    fix: Move the return, break or continue out of the finally block.
  ruff:B030:
    <<: *ignored
    title: An except clause names something that is no exception class
    scenario: When an exception arrives, the clause misses it or raises TypeError.
    fix: List the classes in a tuple.
  ruff:PLW0133:
    <<: *ignored
    title: An exception is made but never raised
    scenario: The code goes on in the very case that was meant to stop it.
    fix: Put `raise` before it.
  ruff:RUF006:
    <<: *dropped
    whole_module: true
    title: Nothing keeps a reference to a task
    scenario: The task can be collected before it ends, and nobody sees it fail.
    fix: Keep the task and await it, or start it in a task group.

  js:dropped-promise:
    <<: *dropped
    languages: *scripts
    needs: async|promises
    names: |
      (function_declaration "async" name: (_) @function)
      (variable_declarator name: (_) @function value: (_) @_value (#match? @_value "^async\\b"))
      (method_definition "async" name: (_) @method)
    query: |
      ; Outside an async function, a call that is left to run is mostly meant so.
      (expression_statement (call_expression function: (identifier) @end) @match
        (#declared? @end "function") (#in-async-function? @match))
      (expression_statement (call_expression function: (_) @end) @match
        (#match? @end "^(fetch|fs[.]promises[.]\\w+)$") (#in-async-function? @match))
      (expression_statement
        (call_expression function: (member_expression object: (this) "." property: (_) @end)) @match
        (#declared? @end "method") (#in-async-function? @match))
  js:async-foreach:
    <<: *dropped
    languages: *scripts
    needs: forEach\(\s*async
    title: forEach does not wait for its async callback
    fix: Use a for…of loop, or await Promise.all over map.
    query: |
      (call_expression function: (member_expression property: (_) @end) arguments: (_) @given
        (#eq? @end "forEach") (#match? @given "^[(]\\s*async\\b")) @match

  go:dropped-error:
    <<: *ignored
    languages: [go]
    needs: json\.|yaml\.|os\.|ioutil\.|io\.|http\.|sql\.|Commit
    query: |
      (expression_statement (call_expression function: (_) @f)
        (#match? @f "^((json|yaml)[.]Unmarshal|json[.]NewDecoder[(].*[)][.]Decode|(os|ioutil)[.]WriteFile|os[.]Rename|tx[.]Commit)$")) @match
      ([(short_var_declaration left: (_) @left right: (_) @right)
        (assignment_statement left: (_) @left right: (_) @right)] @match
        (#match? @left "^(?!_)\\w+, _$")
        (#match? @right "^(os[.](Open|OpenFile|Create)|http[.](Get|Post)|sql[.]Open)[(]"))

  rust:dropped-future:
    <<: *dropped
    languages: [rust]
    needs: async
    scenario: A future does nothing until it is awaited, so this work never happens.
    names: |
      (function_item (function_modifiers "async") name: (_) @async)
      ((function_item name: (_) @plain) @_item (#not-match? @_item "(?s)^((?!\\bfn\\b).)*\\basync\\b"))
    query: |
      ([(expression_statement (call_expression function: [
          (identifier) @f (field_expression value: (self) field: (_) @f)]) @match ";")
        (let_declaration pattern: "_" !type value: (call_expression function: [
          (identifier) @f (field_expression value: (self) field: (_) @f)]) @match)]
        (#declared? @f "async") (#not-declared? @f "plain"))
      ([(expression_statement (call_expression function: (scoped_identifier) @f) @match ";")
        (let_declaration pattern: "_" !type value: (call_expression function: (scoped_identifier) @f) @match)]
        (#match? @f "^tokio::(time::sleep|fs::\\w+)$"))

  java:empty-catch:
    <<: *ignored
    languages: [java]
    needs: catch
    title: An exception is caught and dropped
    query: |
      ; A comment in the block says that this is meant.
      (catch_clause (catch_formal_parameter) @parameter body: (_) @body (#match? @body "^[{]\\s*[}]$")
        (#not-match? @parameter "\\s(_|ignored?|expected|unused)$")) @match
