# docs/rules.md explains the fields. `shared` only holds what several rules use.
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
    names:
      function:
        any:
          - {kind: function_declaration, regex: ^async\b, has: {field: name, pattern: $NAME}}
          - kind: variable_declarator
            all: [{has: {field: name, pattern: $NAME}}, {has: {field: value, regex: ^async\b}}]
      method: {kind: method_definition, has: {regex: ^async$}, all: [{has: {field: name, pattern: $NAME}}]}
    match:
      kind: call_expression
      has:
        field: function
        pattern: $END
        any:
          - matches: function
          - regex: ^fetch$|^fs\.promises\.\w+$
          - {regex: '^this\.#?\w+$', has: {field: property, matches: method}}
      inside:
        kind: expression_statement
        # Outside an async function, a call that is left to run is mostly meant so.
        inside:
          stopBy: {any: &functions [{kind: function_declaration}, {kind: function_expression}, {kind: arrow_function}, {kind: method_definition}]}
          any: *functions
          has: {regex: ^async$}
  js:async-foreach:
    <<: *dropped
    languages: *scripts
    needs: forEach\(\s*async
    title: forEach does not wait for its async callback
    fix: Use a for…of loop, or await Promise.all over map.
    match:
      kind: call_expression
      all:
        - has: {field: function, has: {field: property, regex: ^forEach$, pattern: $END}}
        - has: {field: arguments, regex: ^\(\s*async\b}

  go:dropped-error:
    <<: *ignored
    languages: [go]
    needs: json\.|yaml\.|os\.|ioutil\.|io\.|http\.|sql\.|Commit
    match:
      any:
        - kind: expression_statement
          has:
            kind: call_expression
            has: {field: function, regex: '^((json|yaml)\.Unmarshal|json\.NewDecoder\(.*\)\.Decode|(os|ioutil)\.WriteFile|os\.Rename|tx\.Commit)$'}
        - any: [{kind: short_var_declaration}, {kind: assignment_statement}]
          all:
            - has: {field: left, regex: '^\w\w*, _$', not: {regex: ^_}}
            - has: {field: right, regex: '^(os\.(Open|OpenFile|Create)|http\.(Get|Post)|sql\.Open)\('}

  rust:dropped-future:
    <<: *dropped
    languages: [rust]
    needs: async
    scenario: A future does nothing until it is awaited, so this work never happens.
    names:
      function:
        kind: function_item
        all: [{has: {kind: function_modifiers, regex: async}}, {has: {field: name, pattern: $NAME}}]
      plain:
        kind: function_item
        has: {field: name, pattern: $NAME}
        not: {has: {kind: function_modifiers, regex: async}}
    match:
      kind: call_expression
      has:
        field: function
        any:
          - {matches: function, not: {matches: plain}}
          - {regex: ^self\.\w+$, has: {field: field, matches: function, not: {matches: plain}}}
          - regex: ^tokio::(time::sleep|fs::\w+)$
      inside:
        any:
          - {kind: expression_statement, regex: ;$}
          - {kind: let_declaration, regex: ^let _ =}

  java:empty-catch:
    <<: *ignored
    languages: [java]
    needs: catch
    title: An exception is caught and dropped
    match:
      kind: catch_clause
      has: {field: body, regex: '^\{\s*\}$'}  # a comment in it says that this is meant
      not: {has: {kind: catch_formal_parameter, regex: '\s(_|ignored?|expected|unused)$'}}
